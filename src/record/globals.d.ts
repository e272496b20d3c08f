// The scripts that are injected together with `observer.js`.
declare function appearance(): (elements: Element[]) => object;
declare function flashes(tell: (text: string, milliseconds: number, element: Element) => void): {
  forget(): void;
  lastCame(): number;
  notice(records: MutationRecord[]): void;
};

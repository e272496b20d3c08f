// The scripts that are injected together with `observer.js`.
declare function appearance(): (elements: Element[]) => object;
declare function flashes(tell: (text: string, milliseconds: number, element: Element) => void): {
  forget(): void;
  lastCame(): number;
  notice(records: MutationRecord[]): void;
};
type Locating = typeof import('../locator/ways.js');
declare function aims(locating: () => Locating): {
  of(event: Event, path: Element[]): object;
  locate(element: Element): object;
  pageChanged(): void;
};

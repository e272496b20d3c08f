// These mirror the Rust types of the same names, which a run stores to find an element again.

/** What an element looks like to a person. `alike` counts the elements that look the same, itself included. */
export interface Look {
  tag: string;
  role: string;
  name: string;
  alike: number;
}

/** One way to find an element: `by` is the kind, such as `role` or `label`, and `value` is the text or the selector. */
export interface Way {
  by: string;
  value: string;
}

/** A row or a card around an element. */
export interface Row {
  tag: string;
  /** The row's ARIA role. It is empty if another ancestor of the element has the same role. */
  role: string;
  class: string;
  /** How many levels above the element the row is. Its parent is at 1. */
  depth: number;
  /** How many texts the row had in all. */
  size: number;
  /** The texts that distinguish the row from the others. */
  texts: string[];
  /** Whether another row would match too if the texts were searched for as substrings. */
  needs_whole_texts: boolean;
  /** Whether one of the texts is a field's value or an `alt`, and so no part of the row's text content. */
  has_hidden_texts: boolean;
}

export interface Locator extends Look {
  rows?: Row[];
  ways: Way[];
}

// The types below have no Rust counterpart.

/** Gives the computed style of an element, or of its `::before` or `::after`, as `getComputedStyle` does. */
export type StyleOf = (element: Element, pseudo?: string) => Pick<CSSStyleDeclaration, 'getPropertyValue'>;

export interface AccessibleName {
  text: string;
  /** Whether the element has no label or content, so that `text` is a fallback such as its title, or is empty. */
  isLastResort: boolean;
  /**
   * Whether a field's value was left out. Playwright's name includes it, so Playwright would not find the element by
   * `text`.
   */
  omitsValue: boolean;
}

// The shapes that the diagnostic scripts share.

export type { Box, Clipper, Edges, Point } from '../../driver/scripts/types.js';

export interface Finding {
  severity: 'error' | 'warning' | 'info';
  kind: string;
  selector?: string;
  problem: string;
  cause: string;
}

/** The result of a check. `diagnosis.rs` formats it as text. */
export interface Diagnosis {
  subject: string;
  findings: Finding[];
  measured: Record<string, string | string[]>;
}

/** A matched rule, as `cascade.rs` sends it. */
export interface Rule {
  selector: string;
  source: string;
  conditions: string[];
  layer: string;
  isBrowsers: boolean;
  isInline: boolean;
  declarations: { name: string; value: string; important: boolean; isValid: boolean }[];
}

/** A declaration, together with the rule that it is in. */
export interface Declared {
  name: string;
  value: string;
  important: boolean;
  rule: Rule;
}

/** An element's own text nodes, without those of its children. A field has no ranges. */
export interface OwnText {
  element: Element;
  ranges: Range[];
}

/** A picture of an area of the viewport, taken with the text left out. */
export interface Backdrop {
  picture: CanvasRenderingContext2D;
  area: DOMRect;
}

/** Red, green and blue from 0 to 255, and alpha from 0 to 1. */
export type Colour = number[];

export type { Box, Edges, Point } from '../../driver/scripts/types.js';

export interface Finding {
  severity: 'error' | 'warning' | 'info';
  kind: string;
  selector?: string;
  problem: string;
  cause: string;
}

/** What a diagnostic answers. `diagnosis.rs` puts it into words. */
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

export interface Declared {
  name: string;
  value: string;
  important: boolean;
  rule: Rule;
}

/** Red, green and blue from 0 to 255, and alpha from 0 to 1. */
export type Colour = number[];

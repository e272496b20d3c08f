export interface Point { x: number; y: number }
export interface Box extends Point { width: number; height: number }
export interface Edges { left: number; top: number; right: number; bottom: number }

export interface Finding {
  severity: 'error' | 'warning' | 'info';
  kind: string;
  problem: string;
  cause: string;
}

/** What a diagnostic answers. `diagnose.rs` puts it into words. */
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

export interface Declared { name: string; value: string; important: boolean; rule: Rule }

/** Why an action cannot go ahead. Waiting will not help if it `isFinal`. */
export interface Obstacle { obstacle: string; isFinal?: boolean }

/** Red, green and blue from 0 to 255, and alpha from 0 to 1. */
export type Colour = number[];

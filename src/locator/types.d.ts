// As in `run/input.rs`.
export interface Look {
  tag: string;
  role: string;
  name: string;
  alike: number;
}
export interface Way {
  by: string;
  value: string;
}
export interface Row {
  tag: string;
  role: string;
  class: string;
  depth: number;
  size: number;
  texts: string[];
  needs_whole_texts: boolean;
  has_hidden_texts: boolean;
}
export interface Locator extends Look {
  rows?: Row[];
  ways: Way[];
}

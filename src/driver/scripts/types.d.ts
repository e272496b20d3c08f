export interface Point {
  x: number;
  y: number;
}
export interface Box extends Point {
  width: number;
  height: number;
}
export interface Edges {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Why an action cannot go ahead. Waiting will not help if it `isFinal`. */
export interface Obstacle {
  obstacle: string;
  isFinal?: boolean;
}

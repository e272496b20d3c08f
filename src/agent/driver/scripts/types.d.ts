// The shapes that the driver's scripts share. Lengths are in CSS pixels.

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

/** An ancestor whose `overflow` applies to an element. An area has no limit along an axis that is not clipped. */
export interface Clipper {
  element: Element;
  /** What lies outside this area is not drawn at the present scroll position. */
  visibleArea: Edges;
  /** What lies outside this area cannot be scrolled into view by a person. */
  reachableArea: Edges;
}

/** Why an action cannot go ahead. If `isFinal` is true, waiting will not help. */
export interface Obstacle {
  obstacle: string;
  isFinal?: boolean;
}

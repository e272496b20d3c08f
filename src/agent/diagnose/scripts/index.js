// The entry point of `bundles/diagnose.js`. Rust calls these functions by name.
export { neverScroll } from '../../driver/scripts/dom.js';
export { checkAccessibility, hideText, showText } from './accessibility.js';
export { debugFlexGrid } from './flexgrid.js';
export { computedLayout, diagnoseLayout } from './layout.js';
export { closeExamination, examine, explainFault, faultElement, suspectCover } from './page.js';
export { pagePerformance } from './performance.js';
export { measureAtWidth } from './responsive.js';
export { inspectStacking } from './stacking.js';

// The entry point of `bundles/driver.js`. Rust calls these modules' functions by name.
export { draftOf, nearest, scrollAsRecorded, search, searchResult } from '../../../model/locator/ways.js';
export * from './act.js';
export * from './clipboard.js';
export * from './dom.js';
export * from './draw.js';
export * from './find.js';
export * from './masked-fields.js';
export * from './messages.js';
export * from './retake.js';
export * from './visibility.js';
export * from './widgets.js';

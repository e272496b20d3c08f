// The part of the in-page observer script that locates and names elements. It is a separate bundle, so that a frame
// runs it only on first use.
export { selectedPlaces } from '../model/locator/places.js';
export { draftOf, scrollsOf, subjectOf } from '../model/locator/ways.js';
export { kindWordOf, reportedNameOf } from './labels.js';

// The entry point of the report of one run.
import { mount, readModel, runSections } from './layout.js';

const run = readModel();
const runReport = runSections();
mount(run.manifest.id, runReport.sections, runReport.searchButton);
runReport.update(run);

// The entry point of the report of one run.
import { mount, readModel, runSections } from './layout.js';
import { proofSection } from './proof.js';

const run = readModel();
const runReport = runSections();
const proof = run.proof ? [proofSection(run.proof)] : [];
mount(run.manifest.id, [...proof, ...runReport.sections], runReport.searchButton);
runReport.update(run);

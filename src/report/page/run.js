// Starts the report of one run.
import { mount, readModel, runSections } from './layout.js';

const run = readModel();
const { sections, update, searchButton } = runSections();
mount(run.manifest.id, sections, searchButton);
update(run);

// The script that NODE_OPTIONS preloads. It runs in every Node.js process of the wrapped command, before that process's
// own code.
const { RUN_VARIABLES } = require('./run.cjs');

// A task runner may clear most variables but keep NODE_OPTIONS. Restore ours, because the files below read them.
if (!process.env.WEBWITNESS_BROWSER) Object.assign(process.env, RUN_VARIABLES);

require('./node-options.cjs');
require('./chrome-devtools.cjs');
require('./playwright.cjs');
require('./channels.cjs');
require('./playwright-test.cjs');
require('./connections.cjs');
require('./axios.cjs');
require('./requests.cjs');

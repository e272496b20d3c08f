// Writes the package.json of the launcher, and that of this machine's binary, into their folders.
const fs = require('node:fs');
const path = require('node:path');

const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64'];
const [version, stage] = process.argv.slice(2);

/** @param {string} name @param {object} fields */
function write(name, fields) {
  const manifest = { name, version, license: 'MIT OR Apache-2.0', ...fields };
  fs.writeFileSync(path.join(stage, name, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

write('webwitness', {
  description: 'Guards and records what a coding agent does in a real browser',
  bin: { webwitness: 'webwitness' },
  optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`webwitness-${platform}`, version])),
});
write(`webwitness-${process.platform}-${process.arch}`, {
  description: 'The binary that the webwitness package runs',
  os: [process.platform],
  cpu: [process.arch],
  preferUnplugged: true,
});

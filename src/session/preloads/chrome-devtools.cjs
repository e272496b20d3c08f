// Stops the `chrome-devtools` command of chrome-devtools-mcp from reusing a daemon that is already running, because
// that daemon has an unguarded browser of its own.
//
// This file assumes that the command's script has that name, and that it looks for its daemon in XDG_RUNTIME_DIR.
const isChromeDevtools = /\/chrome-devtools(\.js)?$/.test(process.argv[1] ?? '');
if (isChromeDevtools) process.env.XDG_RUNTIME_DIR = __dirname;

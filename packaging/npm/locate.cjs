// Prints where the package manager has put this machine's binary.
const name = `webwitness-${process.platform}-${process.arch}`;
try {
  console.log(require.resolve(`${name}/webwitness`));
} catch {
  console.error(
    `webwitness: error: the package ${name}, which holds the binary, is not installed; install it too, without --omit=optional. ` +
      'There is one for Linux and for macOS, on x64 and arm64.',
  );
  process.exitCode = 1;
}

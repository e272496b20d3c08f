# Each recipe is a script that also runs without `just`.

# Record the demo shop with its bug and without it, and diff the two
demo *flags:
    scripts/demo {{flags}}

# Run every test, or the named files
test *files:
    scripts/test {{files}}

# Check formatting, lints and types
lint:
    scripts/lint

# Measure against the peers; name benchmarks to run only those
bench *names:
    scripts/bench {{names}}

# Write this machine's packages to dist/
package:
    scripts/package

#!/bin/sh
# Left without its executable bit on purpose: the sample sessions trip over that.
node --check src/cart.mjs && echo "checks passed"

# Snakemake finds this profile by itself, and it overrides any other: keep site settings out.

# Code, settings and inputs count through the manifests, which a reinstall or a copy leaves alone.
rerun-triggers: [mtime, software-env]

# After a crash, the same plain command goes on. The workflow takes its own lock, which dies with it.
rerun-incomplete: true
nolock: true

# Progress on the terminal, and not the record of every job.
logger: [pcashrink]

# One bad dataset does not stop the others.
keep-going: true

# The default scheduler starts a solver for every choice, which costs more than small jobs do.
scheduler: greedy

"""What Snakemake needs: the rules' settings and resources, jobs, hooks and the console."""

# For `snakemake --sdm conda`. The libraries are the same builds as in requirements.txt, so the
# tables are the same too. pcashrink itself comes from the environment that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - anndata==0.12.6
      - certifi==2026.10.19.post1
      - chartkick==1.2.0
      - faiss-cpu==1.16.1
      - filelock==4.7.0
      - h5py==3.16.0
      - jinja2==3.1.6
      - joblib==1.6.0
      - liac-arff==2.5.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - ml-dtypes==0.7.0
      - natsort==8.4.0
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tenacity==9.2.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - ucimlrepo==0.0.7

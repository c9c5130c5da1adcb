# The full study: 37 classification datasets of the UCI repository, at full size.
#   snakemake --cores 8 --configfile studies/uci.yaml
# Image Segmentation (50) is left out, because it is a part of Statlog's (147).

datasets:
  - {name: abalone, uci: 1}
  - {name: adult, uci: 2}
  - {name: banknote, uci: 267}
  - {name: breast_cancer_diagnostic, uci: 17}
  - {name: breast_cancer_ljubljana, uci: 14}
  - {name: breast_cancer_original, uci: 15}
  - {name: car, uci: 19}
  - {name: dermatology, uci: 33}
  - {name: dry_bean, uci: 602}
  - {name: ecoli, uci: 39}
  - {name: glass, uci: 42}
  - {name: haberman, uci: 43}
  - {name: heart_disease, uci: 45}
  - {name: htru2, uci: 372}
  - {name: image_segmentation, uci: 147}
  - {name: ionosphere, uci: 52}
  - {name: iris, uci: 53}
  - {name: landsat, uci: 146}
  - {name: letter, uci: 59}
  - {name: magic, uci: 159}
  - {name: mushroom, uci: 73}
  - {name: musk, uci: 74}
  - {name: optdigits, uci: 80}
  - {name: page_blocks, uci: 78}
  - {name: parkinsons, uci: 174}
  - {name: pendigits, uci: 81}
  - {name: raisin, uci: 850}
  - {name: rice, uci: 545}
  - {name: shuttle, uci: 148}
  - {name: sonar, uci: 151}
  - {name: spambase, uci: 94}
  - {name: steel_plates, uci: 198}
  - {name: vehicle, uci: 149}
  - {name: waveform, uci: 107}
  - {name: wine, uci: 109}
  - {name: wine_quality, uci: 186}
  - {name: yeast, uci: 110}
  - {name: isotropic, control: isotropic}
  - {name: low_rank, control: low_rank}
  - {name: hidden_signal, control: hidden_signal}

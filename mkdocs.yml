site_name: wmladder
use_directory_urls: false  # so that the site also works from the disk, without a server

nav:
  - Start:
      - Quick start: index.md
      - Read a report: report.md
      - The diagnosis: diagnosis.md
      - Glossary: glossary.md
  - How to:
      - Score a torch model: torch.md
      - Score a checkpoint on its own task: own-task.md
      - Score a folder of videos: predictions.md
      - Score a model without a decoder: latents.md
      - Score during training: training.md
      - Score many checkpoints: sweeps.md
      - Compare runs: compare.md
      - Make a dataset: datasets.md
      - Write a scenario: scenarios.md
      - Use a cluster: clusters.md
  - Method:
      - How scoring works: method.md
      - Rungs 1 to 6: rungs.md
      - Rung 7, planning: planning.md
      - The readout: readout.md
      - The workbench: workbench.md
      - Outside tasks: outside.md
      - Built-in models: baselines.md
      - The self-test: selftest.md
      - Scores of small real models: zoo.md
      - Performance: performance.md
  - Reference:
      - Model interface: models.md
      - Python API: api.md
      - Commands: commands.md
      - Result files: results.md
      - Dataset formats: formats.md
      - Architecture and contributing: architecture.md

not_in_nav: /source/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # web fonts would need the network
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [site.css]

hooks: [tools/mkdocs_hooks.py]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Read the config
        id: config
        shell: python
        run: |
          import os, sys, tomllib

          with open(os.environ["FRESHWIKI_CONFIG"], encoding="utf-8-sig") as file:
              config = tomllib.loads(file.read())
          lint = config.get("lint", {})
          if not lint.get("install"):
              sys.exit('::error::Say where freshwiki comes from. Add install = "freshwiki[all] @ git+URL@TAG" to [lint].')
          if not config.get("wiki", {}).get("remote"):
              sys.exit('::error::The wiki is not shared. Add remote = "origin" to [wiki].')
          with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as output:
              print("install=" + lint["install"], file=output)
              print("owner=" + lint.get("owner", "bot"), file=output)
              print("remote=" + config["wiki"]["remote"], file=output)
      - name: Install freshwiki
        env:
          REQUIREMENT: ${{ steps.config.outputs.install }}
          REMOTE: ${{ steps.config.outputs.remote }}
        run: |
          python -m pip install --quiet -- "$REQUIREMENT"
          [[ "$REMOTE" == *[:/]* ]] || git remote | grep -qxF -- "$REMOTE" || git remote add -- "$REMOTE" "$(git remote get-url origin)"
      - name: Restore the local models
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/freshwiki
            ~/.cache/huggingface
          key: freshwiki-models-${{ hashFiles(env.FRESHWIKI_CONFIG) }}
          restore-keys: freshwiki-models-

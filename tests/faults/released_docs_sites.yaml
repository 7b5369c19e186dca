# Four pages, and the wiki that release 0.1.0 wrote when the answers from them were rated up.
docs:
  backups.rst: |
    Backups
    =======

    Schedule
    ~~~~~~~~

    The :class:`~relay.Archiver` keeps backups for **14 days**, as ``keep_days`` says.

    .. warning::

       Restoring a backup deletes all newer uploads.

    To start a backup by hand, run this:

    .. code-block:: sh

       relay backup --now

    Quotas
    ~~~~~~

    ====  =============
    Plan  Storage quota
    ====  =============
    Solo  5 GB
    Team  900 GB
    ====  =============
  install.adoc: |
    = Installing
    :java-version: 21

    == Requirements

    The server requires Java {java-version} or later.

    NOTE: The server needs *4 GB* of memory, as https://example.com/sizing[the sizing guide] explains.

    == Upgrading

    To upgrade the server:

    . Stop the service.
    . Run `relay migrate`.
    . Start the service.
  logs.mdx: |
    ---
    title: Logs
    ---
    import Tabs from '@theme/Tabs';

    <Tabs>
    <TabItem value="win" label="Windows">

    Logs are written to `C:\ProgramData\relay.log`.

    </TabItem>
    </Tabs>

    ## Tokens

    :::warning
    Tokens last for 12 hours.
    :::
  travel.md: |
    ---
    title: Travel
    limit: 80
    ---

    ## Trains

    Book train tickets in {% slack_channel "travel" %} or on [the portal]({% page "/portal/" %}).

    ## Hotels

    A hotel may cost up to {{ page.limit }} euros a night.

    ## Visas

    {{% alert title="Contractors" color="warning" %}}
    Visa fees are refunded within 30 days.
    {{% /alert %}}
wiki:
  .freshwiki/format: |
    1
  all/backups.md: |
    ---
    type: Fact
    title: Backups
    description: 'From Backups. Answers: How long are backups kept?'
    id: '4quvzgtj'
    questions:
      - How long are backups kept?
      - What does restoring a backup delete?
      - How do I start a backup by hand?
      - What is the storage quota of the Team plan?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:08Z'}
    sources:
      - id: backups
        resource: docs/backups.rst
        source: docs
        document: backups.rst
        excerpt: The :class:`~relay.Archiver` keeps backups for **14 days**, as ``keep_days`` says.
        answers: ['25874bfd9264463e']
        fingerprint: {claim: '893b3595be797c95', digest: '1-dde06baa854c7a3c', section: '1-a97d344021847251'}
      - id: backups-2
        resource: docs/backups.rst
        source: docs
        document: backups.rst
        excerpt: Restoring a backup deletes all newer uploads.
        answers: [c963362100328fdc]
        fingerprint: {claim: '7efbb3821167af9d', digest: '1-dde06baa854c7a3c', section: '1-a97d344021847251'}
      - id: backups-3
        resource: docs/backups.rst
        source: docs
        document: backups.rst
        excerpt: '.. code-block:: sh'
        answers: [a1f4f1a36b8440de]
        fingerprint: {claim: '428e5eb44129ab73', digest: '1-dde06baa854c7a3c', section: '1-a97d344021847251'}
      - id: backups-4
        resource: docs/backups.rst
        source: docs
        document: backups.rst
        excerpt: |-
          ====  =============
          Plan  Storage quota
          ====  =============
          Solo  5 GB
          Team  900 GB
          ====  =============
        answers: ['935d2fe0c7c5e3e4']
        fingerprint: {claim: a6388ac4a94696e7, digest: '1-dde06baa854c7a3c', section: '1-a97d344021847251'}
    ---

    - The :class:`~relay.Archiver` keeps backups for 14 days, as `keep_days` says.[^backups]
    - .. warning: Restoring a backup deletes all newer uploads.[^backups-2]
    - To start a backup by hand, run this: .. code-block:: sh[^backups-3]
    - Backups: ==== ============= Plan Storage quota ==== ============= Solo 5 GB Team 900 GB ==== =============[^backups-4]

    [^backups]: Backups
    [^backups-2]: Backups
    [^backups-3]: Backups
    [^backups-4]: Backups
  all/index.md: |
    # All

    * [Backups](backups.md) - From Backups. Answers: How long are backups kept?
    * [install](install.md) - From install. Answers: Which Java version is required?
    * [Logs: Tokens](logs-tokens.md) - From Logs, Tokens. Answers: How long do tokens last?
    * [Logs](logs.md) - From Logs. Answers: Where are logs written?
    * [Travel: Hotels](travel-hotels.md) - From Travel, Hotels. Answers: How much may a hotel cost?
    * [Travel: Trains](travel-trains.md) - From Travel, Trains. Answers: Where do I book train tickets?
    * [Travel: Visas](travel-visas.md) - From Travel, Visas. Answers: When are visa fees refunded?
  all/install.md: |
    ---
    type: Fact
    title: install
    description: 'From install. Answers: Which Java version is required?'
    id: udqbih4v
    questions:
      - Which Java version is required?
      - How much memory does the server need?
      - How do I upgrade the server?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:11Z'}
    sources:
      - id: install
        resource: docs/install.adoc
        source: docs
        document: install.adoc
        excerpt: |-
          = Installing
          :java-version: 21
        answers: [c8da55feac583356]
        fingerprint: {claim: '25927c1a6e03ef7d', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
      - id: install-2
        resource: docs/install.adoc
        source: docs
        document: install.adoc
        excerpt: The server requires Java {java-version} or later.
        answers: [c8da55feac583356]
        fingerprint: {claim: '5d0fddd4c3dda03d', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
      - id: install-3
        resource: docs/install.adoc
        source: docs
        document: install.adoc
        excerpt: 'NOTE: The server needs *4 GB* of memory, as https://example.com/sizing[the sizing guide] explains.'
        answers: ['2ce152c4bbb47b1c']
        fingerprint: {claim: c1d1a470bf21dd84, digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
      - id: install-4
        resource: docs/install.adoc
        source: docs
        document: install.adoc
        excerpt: Run `relay migrate`.
        answers: ['75dfc78c58baee48']
        fingerprint: {claim: ab6b7c44dca7b235, digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
      - id: install-5
        resource: docs/install.adoc
        source: docs
        document: install.adoc
        excerpt: Start the service.
        answers: ['75dfc78c58baee48']
        fingerprint: {claim: '68998fc4c3da038f', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    ---

    - \= Installing :java-version: 21[^install]
    - The server requires Java {java-version} or later.[^install-2]
    - NOTE: The server needs 4 GB of memory, as https://example.com/sizing\[the sizing guide] explains.[^install-3]
    - To upgrade the server: Run `relay migrate`.[^install-4]
    - To upgrade the server: Start the service.[^install-5]

    [^install]: install
    [^install-2]: install
    [^install-3]: install
    [^install-4]: install
    [^install-5]: install
  all/logs-tokens.md: |
    ---
    type: Fact
    title: 'Logs: Tokens'
    description: 'From Logs, Tokens. Answers: How long do tokens last?'
    id: vbofo723
    questions:
      - How long do tokens last?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:13Z'}
    sources:
      - id: tokens
        resource: docs/logs.mdx
        source: docs
        document: logs.mdx
        excerpt: |-
          :::warning
          Tokens last for 12 hours.
        answers: ['99455c30661033eb']
        fingerprint: {claim: b77821d4f60f011e, digest: '1-c1477659455bfc1f', section: '1-b89dcefbd9ba38cd'}
    ---

    - :::warning Tokens last for 12 hours.[^tokens]

    [^tokens]: Logs, Tokens
  all/logs.md: |
    ---
    type: Fact
    title: Logs
    description: 'From Logs. Answers: Where are logs written?'
    id: empjbcpq
    questions:
      - Where are logs written?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:12Z'}
    sources:
      - id: logs
        resource: docs/logs.mdx
        source: docs
        document: logs.mdx
        excerpt: Logs are written to `C:\ProgramData\relay.log`.
        answers: ['8bdf5312277c7fba']
        fingerprint: {claim: de4e0e0d8c04eb7a, digest: '1-c1477659455bfc1f', section: '1-8a9d13e874181973'}
    ---

    - Logs are written to `C:\ProgramData\relay.log`.[^logs]

    [^logs]: Logs
  all/travel-hotels.md: |
    ---
    type: Fact
    title: 'Travel: Hotels'
    description: 'From Travel, Hotels. Answers: How much may a hotel cost?'
    id: bt36xv5r
    questions:
      - How much may a hotel cost?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:14Z'}
    sources:
      - id: hotels
        resource: docs/travel.md
        source: docs
        document: travel.md
        excerpt: A hotel may cost up to {{ page.limit }} euros a night.
        answers: ['3d818a2767e494c9']
        fingerprint: {claim: '6aa063cdd69b96ee', digest: '1-33af5a9e0e829a5c', section: '1-237ddda5efd2afef'}
    ---

    - A hotel may cost up to {{ page.limit }} euros a night.[^hotels]

    [^hotels]: Travel, Hotels
  all/travel-trains.md: |
    ---
    type: Fact
    title: 'Travel: Trains'
    description: 'From Travel, Trains. Answers: Where do I book train tickets?'
    id: vmwzvg3u
    questions:
      - Where do I book train tickets?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:13Z'}
    sources:
      - id: trains
        resource: docs/travel.md
        source: docs
        document: travel.md
        excerpt: Book train tickets in {% slack_channel "travel" %} or on [the portal]({% page "/portal/" %}).
        answers: ['9d2d54ac6e63a8cd']
        fingerprint: {claim: aa803c46acc76471, digest: '1-33af5a9e0e829a5c', section: '1-a98d70f13fa33bb6'}
    ---

    - Book train tickets in {% slack_channel "travel" %} or on \[the portal]({% page "/portal/" %}).[^trains]

    [^trains]: Travel, Trains
  all/travel-visas.md: |
    ---
    type: Fact
    title: 'Travel: Visas'
    description: 'From Travel, Visas. Answers: When are visa fees refunded?'
    id: h6i5gple
    questions:
      - When are visa fees refunded?
    generated: {by: freshwiki/0.1.0, at: '2027-01-04T16:43:14Z'}
    sources:
      - id: visas
        resource: docs/travel.md
        source: docs
        document: travel.md
        excerpt: |-
          {{% alert title="Contractors" color="warning" %}}
          Visa fees are refunded within 30 days.
        answers: ['1797a204fe506a0c']
        fingerprint: {claim: '2fbc873819b23022', digest: '1-33af5a9e0e829a5c', section: '1-411ae6381373accd'}
    ---

    - {{% alert title="Contractors" color="warning" %}} Visa fees are refunded within 30 days.[^visas]

    [^visas]: Travel, Visas
  index.md: |
    ---
    okf_version: "0.2"
    ---

    # Wiki

    * [all](all/index.md) - Everything

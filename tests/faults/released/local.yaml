".freshwiki/format": |
  1
"all/backups.md": |
  ---
  type: Fact
  title: Backups
  description: 'From Backups. Answers: How long are backups kept?'
  id: prp5zyj2
  questions:
    - How long are backups kept?
    - What does restoring a backup delete?
    - How do I start a backup by hand?
    - What is the storage quota of the Team plan?
    - What is the vault door code?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:25Z'}
  sources:
    - id: backups
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: The :class:`~relay.Archiver` keeps backups for **14 days**, as ``keep_days`` says.
      answers: ['25874bfd9264463e']
      fingerprint: {claim: '893b3595be797c95', token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
    - id: backups-2
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: Restoring a backup deletes all newer uploads.
      answers: [c963362100328fdc]
      fingerprint: {claim: '7efbb3821167af9d', token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
    - id: backups-3
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: '.. code-block:: sh'
      answers: [a1f4f1a36b8440de]
      fingerprint: {claim: '428e5eb44129ab73', token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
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
      fingerprint: {claim: a6388ac4a94696e7, token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
    - id: backups-5
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: The vault door code is 4471.
      answers: ['2f510ff16f2c2b1b']
      fingerprint: {claim: c70a4ee5edd5b338, token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
  ---

  - The :class:`~relay.Archiver` keeps backups for 14 days, as `keep_days` says.[^backups]
  - .. warning: Restoring a backup deletes all newer uploads.[^backups-2]
  - To start a backup by hand, run this: .. code-block:: sh[^backups-3]
  - Backups: ==== ============= Plan Storage quota ==== ============= Solo 5 GB Team 900 GB ==== =============[^backups-4]
  - Backups: The vault door code is 4471.[^backups-5]

  [^backups]: Backups
  [^backups-2]: Backups
  [^backups-3]: Backups
  [^backups-4]: Backups
  [^backups-5]: Backups
"all/equipment-budgets.md": |
  ---
  type: Fact
  title: 'Equipment: Budgets'
  description: 'From Equipment, Budgets. Answers: What is the budget for a monitor?'
  id: ybu6twy3
  questions:
    - What is the budget for a monitor?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: budgets
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: '| Monitor | 250 euros |'
      answers: ['16ed9fbc8488c390']
      fingerprint: {claim: eae5ba5c2ffd27c2, token: ed394a6303b63a533e96b0448d7aeb06859aee44, digest: '1-aa441596f40b85cd', section: '1-0c5cd98852add22b'}
  ---

  - Item: Monitor; Budget: 250 euros[^budgets]

  [^budgets]: Equipment, Budgets
"all/equipment-laptops.md": |
  ---
  type: Fact
  title: 'Equipment: Laptops'
  description: 'From Equipment, Laptops. Answers: When must a laptop be returned?'
  id: qkvli364
  questions:
    - When must a laptop be returned?
    - What is the discount from the headset supplier?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: laptops
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: A laptop must be returned within five working days of leaving.
      answers: ['7386a8b454db67c1']
      fingerprint: {claim: '0e2f21563242e3d8', token: ed394a6303b63a533e96b0448d7aeb06859aee44, digest: '1-aa441596f40b85cd', section: '1-4aa26884294fc844'}
    - id: laptops-2
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: The headset supplier gives a discount of 35 percent.
      answers: [b0af55cff4c2c74a]
      fingerprint: {claim: '5e3b6a188051afd3', token: ed394a6303b63a533e96b0448d7aeb06859aee44, digest: '1-aa441596f40b85cd', section: '1-4aa26884294fc844'}
  ---

  - A laptop must be returned within five working days of leaving.[^laptops]
  - Laptops: The headset supplier gives a discount of 35 percent.[^laptops-2]

  [^laptops]: Equipment, Laptops
  [^laptops-2]: Equipment, Laptops
"all/equipment-phones.md": |
  ---
  type: Fact
  title: 'Equipment: Phones'
  description: 'From Equipment, Phones. Answers: How do I request a new phone?'
  id: mfugtjyk
  questions:
    - How do I request a new phone?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: phones
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: |-
        Open a ticket.
        2. Collect the phone from reception.
      answers: ['45cf29db861a4813']
      fingerprint: {claim: '5cc548d1841b3e82', token: ed394a6303b63a533e96b0448d7aeb06859aee44, digest: '1-aa441596f40b85cd', section: '1-b27e1391c60a961a'}
  ---

  - To request a new phone: Open a ticket. Collect the phone from reception.[^phones]

  [^phones]: Equipment, Phones
"all/install.md": |
  ---
  type: Fact
  title: install
  description: 'From install. Answers: Which Java version is required?'
  id: s3z2ie6z
  questions:
    - Which Java version is required?
    - How much memory does the server need?
    - How do I upgrade the server?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:25Z'}
  sources:
    - id: install
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: |-
        = Installing
        :java-version: 21
      answers: [c8da55feac583356]
      fingerprint: {claim: '25927c1a6e03ef7d', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-2
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: The server requires Java {java-version} or later.
      answers: [c8da55feac583356]
      fingerprint: {claim: '5d0fddd4c3dda03d', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-3
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: 'NOTE: The server needs *4 GB* of memory, as https://example.com/sizing[the sizing guide] explains.'
      answers: ['2ce152c4bbb47b1c']
      fingerprint: {claim: c1d1a470bf21dd84, token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-4
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: Run `relay migrate`.
      answers: ['75dfc78c58baee48']
      fingerprint: {claim: ab6b7c44dca7b235, token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-5
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: Start the service.
      answers: ['75dfc78c58baee48']
      fingerprint: {claim: '68998fc4c3da038f', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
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
"all/kitchen-coffee.md": |
  ---
  type: Fact
  title: 'KITCHEN: Coffee'
  description: 'From KITCHEN, Coffee. Answers: When do I descale the coffee machine?'
  id: hnrdx4n7
  questions:
    - When do I descale the coffee machine?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: coffee
      resource: docs/kitchen.txt
      source: docs
      document: kitchen.txt
      excerpt: Descale the coffee machine after max.
      answers: [e4fa50c7532d5ffa]
      fingerprint: {claim: '0c481934d1c8d032', token: d65c11dc64d99908fa5435faac93674b66edc25b, digest: '1-e129841d5c81570d', section: '1-7b8f3c5bbef7b1d9'}
  ---

  - Descale the coffee machine after max.[^coffee]

  [^coffee]: KITCHEN, Coffee
"all/kitchen-fridge.md": |
  ---
  type: Fact
  title: 'KITCHEN: Fridge'
  description: 'From KITCHEN, Fridge. Answers: When is the fridge emptied?'
  id: w6xuqewf
  questions:
    - When is the fridge emptied?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: fridge
      resource: docs/kitchen.txt
      source: docs
      document: kitchen.txt
      excerpt: The fridge is emptied every Friday at noon.
      answers: [b82571bb2c95c4c3]
      fingerprint: {claim: '0425cc3401282a7c', token: d65c11dc64d99908fa5435faac93674b66edc25b, digest: '1-e129841d5c81570d', section: '1-0d16ed39dc34ace4'}
  ---

  - The fridge is emptied every Friday at noon.[^fridge]

  [^fridge]: KITCHEN, Fridge
"all/logs-tokens.md": |
  ---
  type: Fact
  title: 'Logs: Tokens'
  description: 'From Logs, Tokens. Answers: How long do tokens last?'
  id: bvtpad2r
  questions:
    - How long do tokens last?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:26Z'}
  sources:
    - id: tokens
      resource: docs/logs.mdx
      source: docs
      document: logs.mdx
      excerpt: |-
        :::warning
        Tokens last for 12 hours.
      answers: ['99455c30661033eb']
      fingerprint: {claim: b77821d4f60f011e, token: '3e9cc6e5b684b71e2d26b0209d69d225a3fbe840', digest: '1-c1477659455bfc1f', section: '1-b89dcefbd9ba38cd'}
  ---

  - :::warning Tokens last for 12 hours.[^tokens]

  [^tokens]: Logs, Tokens
"all/logs.md": |
  ---
  type: Fact
  title: Logs
  description: 'From Logs. Answers: Where are logs written?'
  id: '6rywnjtw'
  questions:
    - Where are logs written?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:26Z'}
  sources:
    - id: logs
      resource: docs/logs.mdx
      source: docs
      document: logs.mdx
      excerpt: Logs are written to `C:\ProgramData\relay.log`.
      answers: ['8bdf5312277c7fba']
      fingerprint: {claim: de4e0e0d8c04eb7a, token: '3e9cc6e5b684b71e2d26b0209d69d225a3fbe840', digest: '1-c1477659455bfc1f', section: '1-8a9d13e874181973'}
  ---

  - Logs are written to `C:\ProgramData\relay.log`.[^logs]

  [^logs]: Logs
"all/mailer-json.md": |
  ---
  type: Fact
  title: mailer.json
  description: 'From mailer.json. Answers: What is the smtp port of the mailer?'
  id: '4zrxlgx3'
  questions:
    - What is the smtp port of the mailer?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:28Z'}
  sources:
    - id: mailer-json
      resource: docs/mailer.json
      source: docs
      document: mailer.json
      excerpt: |-
        {
          "smtp": {"host": "mail.example.com", "port": 2525},
          "sender": {"name": "Relay"}
        }
      answers: ['43d1a07c50825f94']
      fingerprint: {claim: dad7138cefa3a1b6, token: '4c000ea8035152796e11d760420d2aa8f53de79c', digest: '1-1eed0fd333304fd6', section: '1-548561890f9fa1f1'}
  ---

  - ```
    {
      "smtp": {"host": "mail.example.com", "port": 2525},
      "sender": {"name": "Relay"}
    }
    ```
    [^mailer-json]

  [^mailer-json]: mailer.json
"all/parking.md": |
  ---
  type: Fact
  title: Parking
  description: 'From Parking. Answers: Which badge opens the garage gate?'
  id: vuwu4zrj
  questions:
    - Which badge opens the garage gate?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: parking
      resource: docs/parking.mdx
      source: docs
      document: parking.mdx
      excerpt: The garage gate opens with badge 77.
      answers: [b4c37240fcd5cc50]
      fingerprint: {claim: ee4bafe458ebb2ad, token: a5e0b3081a7877746106f5b4f8512c35a452deec, digest: '1-a6e605b935b5fcc2', section: '1-cc7511e4900d8ca8'}
  ---

  - Parking: The garage gate opens with badge 77.[^parking]

  [^parking]: Parking
"all/plan-draft.md": |
  ---
  type: Fact
  title: 'plan: Draft'
  description: 'From plan, Draft. Answers: What is the desk rent in Oslo?'
  id: '6swljy6x'
  questions:
    - What is the desk rent in Oslo?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: draft
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '| Norway | Oslo | 999 |'
      answers: ['79d1750ac2006ec9']
      fingerprint: {claim: '43871b1e54d3fe9a', token: deb767359bfbe02d885039e55b298e866ae0c774, digest: '1-2c77d8ecff2c8842', section: '1-d9923e2519c06bad'}
  ---

  - Draft: Country: Norway; City: Oslo; Desk rent: 999[^draft]

  [^draft]: plan, Draft
"all/plan-milestones.md": |
  ---
  type: Fact
  title: 'plan: Milestones'
  description: 'From plan, Milestones. Answers: What is the deadline of the audit milestone?'
  id: j6roulsj
  questions:
    - What is the deadline of the audit milestone?
    - What is the duration of the migration milestone?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: milestones
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '| Audit | 2027-03-09 | 5:00:00 |'
      answers: [e46c2972f1c83d5f]
      fingerprint: {claim: ed2c60ef6073f51d, token: deb767359bfbe02d885039e55b298e866ae0c774, digest: '1-2c77d8ecff2c8842', section: '1-5a4c240206ba3065'}
    - id: milestones-2
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '| Migration | 2027-05-20 | 1 day, 12:00:00 |'
      answers: ['158d5425b44f1ada']
      fingerprint: {claim: f6e71da169b6bd1e, token: deb767359bfbe02d885039e55b298e866ae0c774, digest: '1-2c77d8ecff2c8842', section: '1-5a4c240206ba3065'}
  ---

  - Milestone: Audit; Deadline: 2027-03-09; Duration: 5:00:00[^milestones]
  - Milestone: Migration; Deadline: 2027-05-20; Duration: 1 day, 12:00:00[^milestones-2]

  [^milestones]: plan, Milestones
  [^milestones-2]: plan, Milestones
"all/plan-offices.md": |
  ---
  type: Fact
  title: 'plan: Offices'
  description: 'From plan, Offices. Answers: What is the desk rent in Lyon?'
  id: '5zbnz6rt'
  questions:
    - What is the desk rent in Lyon?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: offices
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '|  | Lyon | 310 |'
      answers: [d96bbcad3ef9c4d6]
      fingerprint: {claim: cd021ddb536fe8cb, token: deb767359bfbe02d885039e55b298e866ae0c774, digest: '1-2c77d8ecff2c8842', section: '1-060231c3d923b9c3'}
  ---

  - Offices: City: Lyon; Desk rent: 310[^offices]

  [^offices]: plan, Offices
"all/rates.md": |
  ---
  type: Fact
  title: rates
  description: 'From rates. Answers: What is the rate per km for a motorbike?'
  id: rgr3uhol
  questions:
    - What is the rate per km for a motorbike?
    - How many euros for dinner?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:27Z'}
  sources:
    - id: rates
      resource: docs/rates.csv
      source: docs
      document: rates.csv
      excerpt: '| Motorbike | 0.21 | 6000 km |'
      answers: [d603847d754313c5]
      fingerprint: {claim: '7729c1c16e3d36ab', token: '235501f5de0b87d3235ecaf79004018cc82729b3', digest: '1-f4cc9ce6e871c48f', section: '1-72db46a1b6aa1a10'}
    - id: rates-2
      resource: docs/rates.csv
      source: docs
      document: rates.csv
      excerpt: '| Dinner | 28 euros |  |'
      answers: ['23cc419552479ca5']
      fingerprint: {claim: '4bfb9b37fad7d6f9', token: '235501f5de0b87d3235ecaf79004018cc82729b3', digest: '1-f4cc9ce6e871c48f', section: '1-72db46a1b6aa1a10'}
  ---

  - Vehicle: Motorbike; Rate per km: 0.21; Yearly cap: 6000 km[^rates]
  - Vehicle: Dinner; Rate per km: 28 euros[^rates-2]

  [^rates]: rates
  [^rates-2]: rates
"all/retry-py.md": |
  ---
  type: Fact
  title: retry.py
  description: 'From retry.py. Answers: When is a webhook resent?'
  id: ikb4z4h4
  questions:
    - When is a webhook resent?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:28Z'}
  sources:
    - id: retry-py
      resource: docs/retry.py
      source: docs
      document: retry.py
      excerpt: |-
        """Sends webhooks."""

        MAX_WEBHOOK_ATTEMPTS = 7


        def should_resend(attempts):
            """A webhook is resent until its attempts run out."""
            return attempts < MAX_WEBHOOK_ATTEMPTS
      answers: [fffb0237f4ccffad]
      fingerprint: {claim: '71d3f7069381e4d6', token: a975859b7198146b255f71214e723efadf85652b, digest: '1-f46e17395447cd8d', section: '1-17030fc288591a68'}
  ---

  - ```
    """Sends webhooks."""

    MAX_WEBHOOK_ATTEMPTS = 7


    def should_resend(attempts):
        """A webhook is resent until its attempts run out."""
        return attempts < MAX_WEBHOOK_ATTEMPTS
    ```
    [^retry-py]

  [^retry-py]: retry.py
"all/roadmap-beta.md": |
  ---
  type: Fact
  title: 'Roadmap: Beta'
  description: 'From Roadmap, Beta. Answers: When does the beta programme start?'
  id: hvortbi2
  questions:
    - When does the beta programme start?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:29Z'}
  sources:
    - id: beta
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The beta programme starts in October.
      answers: ['9e9de754ff3a1e89']
      fingerprint: {claim: '6fcd0701645b92cd', token: '73a79869335f063fb400522f1dc545f934aed9fe', digest: '1-1f7470aac5efc5d0', section: '1-774ebf0d8eaab41b'}
  ---

  - The beta programme starts in October.[^beta]

  [^beta]: Roadmap, Beta
"all/roadmap-closures.md": |
  ---
  type: Fact
  title: 'Roadmap: Closures'
  description: 'From Roadmap, Closures. Answers: When will the Berlin studio be closed?'
  id: raptnqsq
  questions:
    - When will the Berlin studio be closed?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:31Z'}
  sources:
    - id: closures
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The Berlin studio will be closed in June.
      answers: ['64d143d8c3abe405']
      fingerprint: {claim: cff6b0844f3a5e47, token: '73a79869335f063fb400522f1dc545f934aed9fe', digest: '1-1f7470aac5efc5d0', section: '1-6ef0f63a6e0b0b90'}
  ---

  - Closures: The Berlin studio will be closed in June.[^closures]

  [^closures]: Roadmap, Closures
"all/roadmap-editions.md": |
  ---
  type: Fact
  title: 'Roadmap: Editions'
  description: 'From Roadmap, Editions. Answers: What is the price of the Studio edition?'
  id: chhakey7
  questions:
    - What is the price of the Studio edition?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: editions
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The Studio edition has a price of 49 dollars
      answers: [d7a645fd55dd9403]
      fingerprint: {claim: '854371438561ae65', token: '73a79869335f063fb400522f1dc545f934aed9fe', digest: '1-1f7470aac5efc5d0', section: '1-3b08df19d078cf8d'}
  ---

  - The Studio edition has a price of 49 dollars[^editions]

  [^editions]: Roadmap, Editions
"all/safety-alarms.md": |
  ---
  type: Fact
  title: 'Safety: Alarms'
  description: 'From Safety, Alarms. Answers: When are smoke alarms tested?'
  id: fnjt3e6h
  questions:
    - When are smoke alarms tested?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: alarms
      resource: docs/safety.pdf
      source: docs
      document: safety.pdf
      excerpt: Smoke alarms are tested on the first Tuesday of each month.
      answers: ['998407d4578338ed']
      fingerprint: {claim: ce413aa2c4c87875, token: adb923bb30673e25f10729a5b35cf035ed958e27, digest: '1-9c1db3a58b779d79', section: '1-9bab4f32daeeddc7'}
  ---

  - Smoke alarms are tested on the first Tuesday of each month.[^alarms]

  [^alarms]: Safety, Alarms
"all/safety-drills.md": |
  ---
  type: Fact
  title: 'Safety: Drills'
  description: 'From Safety, Drills. Answers: How often are fire drills held?'
  id: zzfwkmzc
  questions:
    - How often are fire drills held?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: drills
      resource: docs/safety.pdf
      source: docs
      document: safety.pdf
      excerpt: Fire drills are held twice a year, without any warning.
      answers: [e5c0dc7ebbf987e5]
      fingerprint: {claim: dd67e62dad2708f1, token: adb923bb30673e25f10729a5b35cf035ed958e27, digest: '1-9c1db3a58b779d79', section: '1-16fcfc162664c71a'}
  ---

  - Fire drills are held twice a year, without any warning.[^drills]

  [^drills]: Safety, Drills
"all/safety-visitors.md": |
  ---
  type: Fact
  title: 'Safety: Visitors'
  description: 'From Safety, Visitors. Answers: Who must sign in visitors at the front desk?'
  id: '5vpmrtky'
  questions:
    - Who must sign in visitors at the front desk?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:30Z'}
  sources:
    - id: visitors
      resource: docs/safety.pdf
      source: docs
      document: safety.pdf
      excerpt: The host must sign in visitors at the front desk and
      answers: ['396dc769b232bcb7']
      fingerprint: {claim: '9354b70d02825d0a', token: adb923bb30673e25f10729a5b35cf035ed958e27, digest: '1-9c1db3a58b779d79', section: '1-a14b3cfa976ebf81'}
  ---

  - The host must sign in visitors at the front desk and[^visitors]

  [^visitors]: Safety, Visitors
"all/service-yaml.md": |
  ---
  type: Fact
  title: service.yaml
  description: 'From service.yaml. Answers: What is max_replicas for autoscaling?'
  id: aetuqcay
  questions:
    - What is max_replicas for autoscaling?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:28Z'}
  sources:
    - id: service-yaml
      resource: docs/service.yaml
      source: docs
      document: service.yaml
      excerpt: |-
        # The search service.
        autoscaling:
          min_replicas: 3
          max_replicas: 11
        probe:
          path: /healthz
      answers: [efe2c80251de8bba]
      fingerprint: {claim: accc4b34149ff0d8, token: b95f4770af92d678d3a3f1f50db156d0aa97202b, digest: '1-f7099045d71dd77c', section: '1-86ef8bb55201be1d'}
  ---

  - ```
    # The search service.
    autoscaling:
      min_replicas: 3
      max_replicas: 11
    probe:
      path: /healthz
    ```
    [^service-yaml]

  [^service-yaml]: service.yaml
"all/support-gateway.md": |
  ---
  type: Fact
  title: 'Support: Gateway'
  description: 'From Support, Gateway. Answers: Which port does the gateway use?'
  id: javjmrix
  questions:
    - Which port does the gateway use?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:28Z'}
  sources:
    - id: gateway
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: '| Port | 8443 |'
      answers: ['09ebe3be0a7473c9']
      fingerprint: {claim: aa6e603b70f27418, token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-8b5f135f33b134ee'}
  ---

  - Gateway: Owner: Port; Platform: 8443[^gateway]

  [^gateway]: Support, Gateway
"all/support-hotline.md": |
  ---
  type: Fact
  title: 'Support: Hotline'
  description: 'From Support, Hotline. Answers: When does the support hotline close?'
  id: '6ufbev72'
  questions:
    - When does the support hotline close?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:28Z'}
  sources:
    - id: hotline
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: The support hotline closes at 19:30.
      answers: ['8de5873ec21076db']
      fingerprint: {claim: f34c1ce172c12ba9, token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-e40434b813b62e11'}
  ---

  - The support hotline closes at 19:30.[^hotline]

  [^hotline]: Support, Hotline
"all/support-response-times.md": |
  ---
  type: Fact
  title: 'Support: Response times'
  description: 'From Support, Response times. Answers: What is the first response for critical severity?'
  id: '3ibg5aql'
  questions:
    - What is the first response for critical severity?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:27Z'}
  sources:
    - id: response-times
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: '| Severity | Weekday | Weekend |'
      answers: ['310bf575c318bd4c']
      fingerprint: {claim: '730424ea64774fb5', token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-5d8f1c0e6d8163c0'}
    - id: response-times-2
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: '| Critical | 15 minutes | 45 minutes |'
      answers: ['310bf575c318bd4c']
      fingerprint: {claim: b292d4f966761478, token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-5d8f1c0e6d8163c0'}
  ---

  - Severity: Severity; First response: Weekday; First response: Weekend[^response-times]
  - Severity: Critical; First response: 15 minutes; First response: 45 minutes[^response-times-2]

  [^response-times]: Support, Response times
  [^response-times-2]: Support, Response times
"all/travel-hotels.md": |
  ---
  type: Fact
  title: 'Travel: Hotels'
  description: 'From Travel, Hotels. Answers: How much may a hotel cost?'
  id: wpkqv3d6
  questions:
    - How much may a hotel cost?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:27Z'}
  sources:
    - id: hotels
      resource: docs/travel.md
      source: docs
      document: travel.md
      excerpt: A hotel may cost up to {{ page.limit }} euros a night.
      answers: ['3d818a2767e494c9']
      fingerprint: {claim: '6aa063cdd69b96ee', token: '24b452b1a72bb295f513694f4bf5e7e238ca1b2c', digest: '1-33af5a9e0e829a5c', section: '1-237ddda5efd2afef'}
  ---

  - A hotel may cost up to {{ page.limit }} euros a night.[^hotels]

  [^hotels]: Travel, Hotels
"all/travel-trains.md": |
  ---
  type: Fact
  title: 'Travel: Trains'
  description: 'From Travel, Trains. Answers: Where do I book train tickets?'
  id: abka2lh6
  questions:
    - Where do I book train tickets?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:27Z'}
  sources:
    - id: trains
      resource: docs/travel.md
      source: docs
      document: travel.md
      excerpt: Book train tickets in {% slack_channel "travel" %} or on [the portal]({% page "/portal/" %}).
      answers: ['9d2d54ac6e63a8cd']
      fingerprint: {claim: aa803c46acc76471, token: '24b452b1a72bb295f513694f4bf5e7e238ca1b2c', digest: '1-33af5a9e0e829a5c', section: '1-a98d70f13fa33bb6'}
  ---

  - Book train tickets in {% slack_channel "travel" %} or on \[the portal]({% page "/portal/" %}).[^trains]

  [^trains]: Travel, Trains
"all/travel-visas.md": |
  ---
  type: Fact
  title: 'Travel: Visas'
  description: 'From Travel, Visas. Answers: When are visa fees refunded?'
  id: hn2zxbjb
  questions:
    - When are visa fees refunded?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:27Z'}
  sources:
    - id: visas
      resource: docs/travel.md
      source: docs
      document: travel.md
      excerpt: |-
        {{% alert title="Contractors" color="warning" %}}
        Visa fees are refunded within 30 days.
      answers: ['1797a204fe506a0c']
      fingerprint: {claim: '2fbc873819b23022', token: '24b452b1a72bb295f513694f4bf5e7e238ca1b2c', digest: '1-33af5a9e0e829a5c', section: '1-411ae6381373accd'}
  ---

  - {{% alert title="Contractors" color="warning" %}} Visa fees are refunded within 30 days.[^visas]

  [^visas]: Travel, Visas

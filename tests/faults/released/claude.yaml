".freshwiki/format": |
  1
"all/backups/backups.md": |
  ---
  type: Fact
  title: Backups
  description: The rules on backups, from the page on backups.
  id: osdeirli
  tags: [backups]
  read_when:
    - asking about backups
  questions:
    - How long are backups kept?
    - What does restoring a backup delete?
    - How do I start a backup by hand?
    - What is the storage quota of the Team plan?
    - What is the vault door code?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:34Z'}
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
      fingerprint: {claim: '50c10a5910697d58', token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
    - id: backups-3
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: 'To start a backup by hand, run this:'
      answers: [a1f4f1a36b8440de]
      fingerprint: {claim: ce3294b0e0274c9a, token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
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
      fingerprint: {claim: '3ab60e812df7af17', token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
    - id: backups-5
      resource: docs/backups.rst
      source: docs
      document: backups.rst
      excerpt: The vault door code is 4471.
      answers: ['2f510ff16f2c2b1b']
      fingerprint: {claim: b65f265233720319, token: '8d6552763727b1532d5f530adbe3bccc88fa4b2e', digest: '1-b3356ea4fa1705dd', section: '1-8f27acd149309cab'}
  ---

  - The :class:`~relay.Archiver` keeps backups for 14 days, as `keep_days` says.[^backups]
  - Restoring a backup deletes all newer uploads.[^backups-2]
  - To start a backup by hand, use this:[^backups-3]
  - \==== ============= Plan Storage quota ==== ============= Solo 5 GB Team 900 GB ==== =============[^backups-4]
  - The vault door code is 4471.[^backups-5]

  [^backups]: Backups
  [^backups-2]: Backups
  [^backups-3]: Backups
  [^backups-4]: Backups
  [^backups-5]: Backups
"all/equipment/budgets.md": |
  ---
  type: Fact
  title: Budgets
  description: The rules on budgets, from the page on equipment.
  id: hifag6rr
  tags: [budgets]
  read_when:
    - asking about budgets
  questions:
    - What is the budget for a monitor?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: budgets
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: '| Monitor | 250 euros |'
      answers: ['16ed9fbc8488c390']
      fingerprint: {claim: '50cc00581996b97b', token: f8fdd845d39af315f5e973fe8c25b59d809db6be, digest: '1-aa441596f40b85cd', section: '1-0c5cd98852add22b'}
  ---

  - \| Monitor | 250 euros |[^budgets]

  [^budgets]: Equipment, Budgets
"all/equipment/laptops.md": |
  ---
  type: Fact
  title: Laptops
  description: The rules on laptops, from the page on equipment.
  id: wso3jcip
  tags: [laptops]
  read_when:
    - asking about laptops
  questions:
    - When must a laptop be returned?
    - What is the discount from the headset supplier?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
  sources:
    - id: laptops
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: A laptop must be returned within five working days of leaving.
      answers: ['7386a8b454db67c1']
      fingerprint: {claim: '0e2f21563242e3d8', token: f8fdd845d39af315f5e973fe8c25b59d809db6be, digest: '1-aa441596f40b85cd', section: '1-4aa26884294fc844'}
    - id: laptops-2
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: The headset supplier gives a discount of 35 percent.
      answers: [b0af55cff4c2c74a]
      fingerprint: {claim: '3a8df2f2294d5037', token: f8fdd845d39af315f5e973fe8c25b59d809db6be, digest: '1-aa441596f40b85cd', section: '1-4aa26884294fc844'}
  ---

  - A laptop must be returned within five working days of leaving.[^laptops]
  - The headset supplier gives a discount of 35 percent.[^laptops-2]

  [^laptops]: Equipment, Laptops
  [^laptops-2]: Equipment, Laptops
"all/equipment/phones.md": |
  ---
  type: Fact
  title: Phones
  description: The rules on phones, from the page on equipment.
  id: '3j6zceol'
  tags: [phones]
  read_when:
    - asking about phones
  questions:
    - How do I request a new phone?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: phones
      resource: docs/equipment.docx
      source: docs
      document: equipment.docx
      excerpt: 'To request a new phone:'
      answers: ['45cf29db861a4813']
      fingerprint: {claim: d416d616f2e4d36d, token: f8fdd845d39af315f5e973fe8c25b59d809db6be, digest: '1-aa441596f40b85cd', section: '1-b27e1391c60a961a'}
  ---

  - To request a new phone:[^phones]

  [^phones]: Equipment, Phones
"all/install/install.md": |
  ---
  type: Fact
  title: install
  description: The rules on install, from the page on install.
  id: q2g6gdj3
  tags: [install]
  read_when:
    - asking about install
  questions:
    - Which Java version is required?
    - How much memory does the server need?
    - How do I upgrade the server?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:34Z'}
  sources:
    - id: install
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: The server requires Java {java-version} or later.
      answers: [c8da55feac583356]
      fingerprint: {claim: '5d0fddd4c3dda03d', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-2
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: 'NOTE: The server needs *4 GB* of memory, as https://example.com/sizing[the sizing guide] explains.'
      answers: ['2ce152c4bbb47b1c']
      fingerprint: {claim: '21beaa7e64a1789d', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
    - id: install-3
      resource: docs/install.adoc
      source: docs
      document: install.adoc
      excerpt: 'To upgrade the server:'
      answers: ['75dfc78c58baee48']
      fingerprint: {claim: '999bed9a78198832', token: '980a0f3241febbfc59ec587acf6c208b7cbafc35', digest: '1-92dff8b6c3e5bba6', section: '1-c21aa5d0965e6c85'}
  ---

  - The server requires Java {java-version} or later.[^install]
  - NOTE: The server needs 4 GB of memory, as `https://example.com/sizing`\[the sizing guide] explains.[^install-2]
  - To upgrade the server:[^install-3]

  [^install]: install
  [^install-2]: install
  [^install-3]: install
"all/kitchen/coffee.md": |
  ---
  type: Fact
  title: Coffee
  description: The rules on coffee, from the page on kitchen.
  id: '3iclai2x'
  tags: [coffee]
  read_when:
    - asking about coffee
  questions:
    - When do I descale the coffee machine?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
  sources:
    - id: coffee
      resource: docs/kitchen.txt
      source: docs
      document: kitchen.txt
      excerpt: Descale the coffee machine after max. 200 cups, with citric acid.
      answers: [e4fa50c7532d5ffa]
      fingerprint: {claim: c81e4267ff51942e, token: d65c11dc64d99908fa5435faac93674b66edc25b, digest: '1-e129841d5c81570d', section: '1-7b8f3c5bbef7b1d9'}
  ---

  - Descale the coffee machine after max. 200 cups, with citric acid.[^coffee]

  [^coffee]: KITCHEN, Coffee
"all/kitchen/fridge.md": |
  ---
  type: Fact
  title: Fridge
  description: The rules on fridge, from the page on kitchen.
  id: tqmxnx5c
  tags: [fridge]
  read_when:
    - asking about fridge
  questions:
    - When is the fridge emptied?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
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
"all/logs/logs.md": |
  ---
  type: Fact
  title: Logs
  description: The rules on logs, from the page on logs.
  id: gqnz2ykv
  tags: [logs]
  read_when:
    - asking about logs
  questions:
    - Where are logs written?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:34Z'}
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
"all/logs/tokens.md": |
  ---
  type: Fact
  title: Tokens
  description: The rules on tokens, from the page on logs.
  id: lped6etk
  tags: [tokens]
  read_when:
    - asking about tokens
  questions:
    - How long do tokens last?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: tokens
      resource: docs/logs.mdx
      source: docs
      document: logs.mdx
      excerpt: |-
        :::warning
        Tokens last for 12 hours.
        :::
      answers: ['99455c30661033eb']
      fingerprint: {claim: f49d52a976a5ea2a, token: '3e9cc6e5b684b71e2d26b0209d69d225a3fbe840', digest: '1-c1477659455bfc1f', section: '1-b89dcefbd9ba38cd'}
  ---

  - :::warning Tokens last for 12 hours. :::[^tokens]

  [^tokens]: Logs, Tokens
"all/mailer-json/mailer-json.md": |
  ---
  type: Fact
  title: '`mailer.json`'
  description: The rules on `mailer.json`, from the page on `mailer.json`.
  id: xtxaciqs
  tags: [mailer.json]
  read_when:
    - asking about `mailer.json`
  questions:
    - What is the smtp port of the mailer?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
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
      fingerprint: {claim: b7dbbc36a5e2ddc5, token: '4c000ea8035152796e11d760420d2aa8f53de79c', digest: '1-1eed0fd333304fd6', section: '1-548561890f9fa1f1'}
  ---

  - { "smtp": {"host": "`mail.example.com`", "port": 2525}, "sender": {"name": "Relay"} }[^mailer-json]

  [^mailer-json]: mailer.json
"all/parking/parking.md": |
  ---
  type: Fact
  title: Parking
  description: The rules on parking, from the page on parking.
  id: pgkyqrfo
  tags: [parking]
  read_when:
    - asking about parking
  questions:
    - Which badge opens the garage gate?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: parking
      resource: docs/parking.mdx
      source: docs
      document: parking.mdx
      excerpt: The garage gate opens with badge 77.
      answers: [b4c37240fcd5cc50]
      fingerprint: {claim: abc325110f6a8490, token: a5e0b3081a7877746106f5b4f8512c35a452deec, digest: '1-a6e605b935b5fcc2', section: '1-cc7511e4900d8ca8'}
  ---

  - The garage gate opens with badge 77.[^parking]

  [^parking]: Parking
"all/plan/milestones.md": |
  ---
  type: Fact
  title: Milestones
  description: The rules on milestones, from the page on plan.
  id: uzvnh5lw
  tags: [milestones]
  read_when:
    - asking about milestones
  questions:
    - What is the deadline of the audit milestone?
    - What is the duration of the migration milestone?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
  sources:
    - id: milestones
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '| Milestone | Deadline | Duration |'
      answers: [e46c2972f1c83d5f, '158d5425b44f1ada']
      fingerprint: {claim: c66cac028ee98e70, token: '8f0fe24e23da01bbb62d05719e58337d7c7974f8', digest: '1-2c77d8ecff2c8842', section: '1-5a4c240206ba3065'}
  ---

  - \| Milestone | Deadline | Duration |[^milestones]

  [^milestones]: plan, Milestones
"all/plan/offices.md": |
  ---
  type: Fact
  title: Offices
  description: The rules on offices, from the page on plan.
  id: vh4ekudl
  tags: [offices]
  read_when:
    - asking about offices
  questions:
    - What is the desk rent in Lyon?
    - What is the desk rent in Oslo?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
  sources:
    - id: offices
      resource: docs/plan.xlsx
      source: docs
      document: plan.xlsx
      excerpt: '| Country | City | Desk rent |'
      answers: [d96bbcad3ef9c4d6, '79d1750ac2006ec9']
      fingerprint: {claim: '40c9048c595b5d31', token: '8f0fe24e23da01bbb62d05719e58337d7c7974f8', digest: '1-2c77d8ecff2c8842', section: '1-060231c3d923b9c3'}
  ---

  - \| Country | City | Desk rent |[^offices]

  [^offices]: plan, Offices
"all/rates/rates.md": |
  ---
  type: Fact
  title: rates
  description: The rules on rates, from the page on rates.
  id: izxsvgq4
  tags: [rates]
  read_when:
    - asking about rates
  questions:
    - What is the rate per km for a motorbike?
    - How many euros for dinner?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: rates
      resource: docs/rates.csv
      source: docs
      document: rates.csv
      excerpt: '| Vehicle | Rate per km | Yearly cap |'
      answers: [d603847d754313c5]
      fingerprint: {claim: '72389bb5828b6a2d', token: '235501f5de0b87d3235ecaf79004018cc82729b3', digest: '1-f4cc9ce6e871c48f', section: '1-72db46a1b6aa1a10'}
    - id: rates-2
      resource: docs/rates.csv
      source: docs
      document: rates.csv
      excerpt: '| Dinner | 28 euros |  |'
      answers: ['23cc419552479ca5']
      fingerprint: {claim: c0c749363694af53, token: '235501f5de0b87d3235ecaf79004018cc82729b3', digest: '1-f4cc9ce6e871c48f', section: '1-72db46a1b6aa1a10'}
  ---

  - \| Vehicle | Rate per km | Yearly cap |[^rates]
  - \| Dinner | 28 euros | |[^rates-2]

  [^rates]: rates
  [^rates-2]: rates
"all/retry-py/retry-py.md": |
  ---
  type: Fact
  title: '`retry.py`'
  description: The rules on `retry.py`, from the page on `retry.py`.
  id: j4bqxs6z
  tags: [retry.py]
  read_when:
    - asking about `retry.py`
  questions:
    - When is a webhook resent?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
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
      fingerprint: {claim: '8699d07eeff9b0d4', token: a975859b7198146b255f71214e723efadf85652b, digest: '1-f46e17395447cd8d', section: '1-17030fc288591a68'}
  ---

  - def should_resend(attempts): """A webhook is resent until its attempts run out.""" return attempts < MAX_WEBHOOK_ATTEMPTS[^retry-py]

  [^retry-py]: retry.py
"all/roadmap/beta.md": |
  ---
  type: Fact
  title: Beta
  description: The rules on beta, from the page on roadmap.
  id: iohmevmf
  tags: [beta]
  read_when:
    - asking about beta
  questions:
    - When does the beta programme start?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: beta
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The beta programme starts in October.
      answers: ['9e9de754ff3a1e89']
      fingerprint: {claim: '6fcd0701645b92cd', token: '41e36b1fbdd93523587cb43586fcf3e08ab3ea08', digest: '1-1f7470aac5efc5d0', section: '1-774ebf0d8eaab41b'}
  ---

  - The beta programme starts in October.[^beta]

  [^beta]: Roadmap, Beta
"all/roadmap/closures.md": |
  ---
  type: Fact
  title: Closures
  description: The rules on closures, from the page on roadmap.
  id: igitjmxq
  tags: [closures]
  read_when:
    - asking about closures
  questions:
    - When will the Berlin studio be closed?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:38Z'}
  sources:
    - id: closures
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The Berlin studio will be closed in June.
      answers: ['64d143d8c3abe405']
      fingerprint: {claim: '612a36823b38dfd5', token: '41e36b1fbdd93523587cb43586fcf3e08ab3ea08', digest: '1-1f7470aac5efc5d0', section: '1-6ef0f63a6e0b0b90'}
  ---

  - The Berlin studio will be closed in June.[^closures]

  [^closures]: Roadmap, Closures
"all/roadmap/editions.md": |
  ---
  type: Fact
  title: Editions
  description: The rules on editions, from the page on roadmap.
  id: secbpq22
  tags: [editions]
  read_when:
    - asking about editions
  questions:
    - What is the price of the Studio edition?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: editions
      resource: docs/roadmap.pptx
      source: docs
      document: roadmap.pptx
      excerpt: The Studio edition has a price of 49 dollars
      answers: [d7a645fd55dd9403]
      fingerprint: {claim: '854371438561ae65', token: '41e36b1fbdd93523587cb43586fcf3e08ab3ea08', digest: '1-1f7470aac5efc5d0', section: '1-3b08df19d078cf8d'}
  ---

  - The Studio edition has a price of 49 dollars[^editions]

  [^editions]: Roadmap, Editions
"all/safety/alarms.md": |
  ---
  type: Fact
  title: Alarms
  description: The rules on alarms, from the page on safety.
  id: u22ee7ga
  tags: [alarms]
  read_when:
    - asking about alarms
  questions:
    - When are smoke alarms tested?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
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
"all/safety/drills.md": |
  ---
  type: Fact
  title: Drills
  description: The rules on drills, from the page on safety.
  id: doh2w4p4
  tags: [drills]
  read_when:
    - asking about drills
  questions:
    - How often are fire drills held?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
  sources:
    - id: drills
      resource: docs/safety.pdf
      source: docs
      document: safety.pdf
      excerpt: Fire drills are held twice a year, without any warning.
      answers: [e5c0dc7ebbf987e5]
      fingerprint: {claim: '05a2936b6972406c', token: adb923bb30673e25f10729a5b35cf035ed958e27, digest: '1-9c1db3a58b779d79', section: '1-16fcfc162664c71a'}
  ---

  - Fire drills are held twice each year, without any warning.[^drills]

  [^drills]: Safety, Drills
"all/safety/visitors.md": |
  ---
  type: Fact
  title: Visitors
  description: The rules on visitors, from the page on safety.
  id: inru4nll
  tags: [visitors]
  read_when:
    - asking about visitors
  questions:
    - Who must sign in visitors at the front desk?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:37Z'}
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
"all/service-yaml/service-yaml.md": |
  ---
  type: Fact
  title: '`service.yaml`'
  description: The rules on `service.yaml`, from the page on `service.yaml`.
  id: zup5trjv
  tags: [service.yaml]
  read_when:
    - asking about `service.yaml`
  questions:
    - What is max_replicas for autoscaling?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:36Z'}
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
      fingerprint: {claim: '4a92fcdda94c795a', token: b95f4770af92d678d3a3f1f50db156d0aa97202b, digest: '1-f7099045d71dd77c', section: '1-86ef8bb55201be1d'}
  ---

  - The search service. autoscaling: min_replicas: 3 max_replicas: 11 probe: path: /healthz[^service-yaml]

  [^service-yaml]: service.yaml
"all/support/gateway.md": |
  ---
  type: Fact
  title: Gateway
  description: The rules on gateway, from the page on support.
  id: st4nd6ry
  tags: [gateway]
  read_when:
    - asking about gateway
  questions:
    - Which port does the gateway use?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: gateway
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: '| Port | 8443 |'
      answers: ['09ebe3be0a7473c9']
      fingerprint: {claim: '8c364ada413f1ba5', token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-8b5f135f33b134ee'}
  ---

  - \| Port | 8443 |[^gateway]

  [^gateway]: Support, Gateway
"all/support/hotline.md": |
  ---
  type: Fact
  title: Hotline
  description: The rules on hotline, from the page on support.
  id: o3ejr57w
  tags: [hotline]
  read_when:
    - asking about hotline
  questions:
    - When does the support hotline close?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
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
"all/support/response-times.md": |
  ---
  type: Fact
  title: Response times
  description: The rules on response times, from the page on support.
  id: '2xpxfnmr'
  tags: [response times]
  read_when:
    - asking about response times
  questions:
    - What is the first response for critical severity?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: response-times
      resource: docs/support.html
      source: docs
      document: support.html
      excerpt: '| Severity | First response | First response |'
      answers: ['310bf575c318bd4c']
      fingerprint: {claim: '6b68db4c07ca1bfb', token: ae209229ce21411895d7f8057a739d0a625d11eb, digest: '1-196cad88ea1662c0', section: '1-5d8f1c0e6d8163c0'}
  ---

  - \| Severity | First response | First response |[^response-times]

  [^response-times]: Support, Response times
"all/travel/hotels.md": |
  ---
  type: Fact
  title: Hotels
  description: The rules on hotels, from the page on travel.
  id: daip6wdx
  tags: [hotels]
  read_when:
    - asking about hotels
  questions:
    - How much may a hotel cost?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: hotels
      resource: docs/travel.md
      source: docs
      document: travel.md
      excerpt: A hotel may cost up to {{ page.limit }} euros a night.
      answers: ['3d818a2767e494c9']
      fingerprint: {claim: '92a9e5d596446301', token: '24b452b1a72bb295f513694f4bf5e7e238ca1b2c', digest: '1-33af5a9e0e829a5c', section: '1-237ddda5efd2afef'}
  ---

  - A hotel may cost up to {{ `page.limit` }} euros a night.[^hotels]

  [^hotels]: Travel, Hotels
"all/travel/trains.md": |
  ---
  type: Fact
  title: Trains
  description: The rules on trains, from the page on travel.
  id: '3igc5wqb'
  tags: [trains]
  read_when:
    - asking about trains
  questions:
    - Where do I book train tickets?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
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
"all/travel/visas.md": |
  ---
  type: Fact
  title: Visas
  description: The rules on visas, from the page on travel.
  id: t6lrwwh5
  tags: [visas]
  read_when:
    - asking about visas
  questions:
    - When are visa fees refunded?
  generated: {by: freshwiki/0.1.0, at: '2027-01-04T20:15:35Z'}
  sources:
    - id: visas
      resource: docs/travel.md
      source: docs
      document: travel.md
      excerpt: |-
        {{% alert title="Contractors" color="warning" %}}
        Visa fees are refunded within 30 days.
        {{% /alert %}}
      answers: ['1797a204fe506a0c']
      fingerprint: {claim: '37263e8b9e716074', token: '24b452b1a72bb295f513694f4bf5e7e238ca1b2c', digest: '1-33af5a9e0e829a5c', section: '1-411ae6381373accd'}
  ---

  - {{% alert title="Contractors" color="warning" %}} Visa fees are refunded within 30 days. {{% /alert %}}[^visas]

  [^visas]: Travel, Visas

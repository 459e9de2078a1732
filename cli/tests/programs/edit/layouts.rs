//! The files that the edits start from.

pub const FILES: &[(&str, &str)] = &[
    (
        "web.yaml",
        "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec: {template: {spec: {containers: [{name: web, image: web}, {name: shell, image: 'busybox:1'}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: worker}
",
    ),
    ("account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: account}}"),
    ("more/a.yaml", "{apiVersion: v1, kind: Service, metadata: {name: a}}"),
    ("more/b.yaml", "{apiVersion: v1, kind: Service, metadata: {name: b}}"),
    ("more/.hidden.yaml", "{apiVersion: v1, kind: Service, metadata: {name: hidden}}"),
    ("layer/kustomization.yaml", "configMapGenerator: [{name: layer}]"),
    ("component/kustomization.yaml", "{kind: Component, secretGenerator: [{name: part}], nameSuffix: -part}"),
    (
        "patch.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 9, paused: false}}",
    ),
    ("generator.yaml", "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: made}, literals: [a=b]}"),
    (
        "transformer.yaml",
        "{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: t}, suffix: -t, fieldSpecs: [{path: metadata/name}]}",
    ),
    ("app.env", "LEVEL=3\n"),
    ("plain.txt", "plain text\n"),
];

pub const BLOCK: &str = "# The shop.
resources:
  - web.yaml # both workloads
  # Used by nothing yet.
  - account.yaml

namespace: shop
namePrefix: 'eu-'
commonLabels:
    team: blue
commonAnnotations:
    owner: \"shop\"
labels:
  - pairs:
        env: prod
images:
  - name: web
    newName: mirror/web
    newTag: '1' # pinned
replicas:
  - name: web
    count: 2
configMapGenerator:
  - name: settings
    literals:
      - mode=fast
    options:
        labels: {made: here}
secretGenerator:
  - name: login
    literals:
      - user=admin
patches:
  - target:
        kind: Deployment
    path: patch.yaml
transformers:
  - transformer.yaml
";

pub const FLOW: &str = "{
  resources: [
    web.yaml, # both workloads
    account.yaml,
  ],
  namespace: shop, namePrefix: eu-, commonLabels: {team: blue}, commonAnnotations: { owner: shop },
  labels: [{pairs: {env: prod}}], images: [{name: web, newName: mirror/web, newTag: '1'}],
  replicas: [{name: web, count: 2}],
  configMapGenerator: [{name: settings, literals: [mode=fast], options: {labels: {made: here}}}],
  secretGenerator: [{name: login, literals: [user=admin]}],
  patches: [{target: {kind: Deployment}, path: patch.yaml}],
  transformers: [transformer.yaml] # last
}
";

pub const COMPOSITION: &str = "apiVersion: compose/v1
kind: Composition
steps:
- resources: [web.yaml, account.yaml]
- configMapGenerator:
  - name: settings
    literals: [mode=fast]
    options: {labels: {made: here}}
- secretGenerator: [{name: login, literals: [user=admin]}]
- patches:
  - {target: {kind: Deployment}, path: patch.yaml}
- namespace: shop
- namePrefix: eu-
- labels: [{pairs: {env: prod}}]
- commonLabels: {team: blue}
- commonAnnotations: {owner: shop}
- replicas: [{name: web, count: 2}]
- images:
  - name: web
    newName: mirror/web
    newTag: '1'
- transformers: [transformer.yaml]
";

pub const BARE: [&str; 4] = [
    "resources:\n- web.yaml",
    "{\n  \"resources\": [\"web.yaml\"]\n}\n",
    "---\nresources: [web.yaml]\nnamespace: # none\nimages: []\npatches:\ncommonLabels: {}\nreplicas: ~\n...\n",
    "apiVersion: compose/v1\nkind: Composition\nsteps:\n  - resources: [web.yaml]\n",
];

pub const TANGLED: &str = "
Namespace: first
Namespace: &name shop
namePrefix: *name
resources: [web.yaml]
bases: [account.yaml]
commonLabels: &shared
  team: blue
commonAnnotations:
  <<: *shared
  owner: *name
labels:
- pairs: *shared
images:
- &web {name: web, newName: mirror/web, newTag: &tag '1'}
- {name: mirror/web, newTag: '2'}
- *web
imageTags:
- name: busybox
  newTag: *tag
configMapGenerator:
- name: settings
  literals: &literals [mode=fast, user=admin]
secretGenerator:
- name: login
  literals: *literals
";

resources: [../base]
configMapGenerator:
- name: settings
  behavior: replace
  literals: [domain=shop.example.com]

resources: [web.yaml]
images:
- name: web
  newName: example.com/shop/web
  newTag: "1.0"

apiVersion: compose/v1
kind: Composition
steps:
- import: ../shop
  overrides:
    logging/variables:
      patch:
        function:
          config: {level: debug}

# Turns each WebApp into a Deployment and a Service.

def expand(app):
    name, spec = app["metadata"]["name"], app["spec"]
    labels = {"app": name}
    container = {"name": name, "image": spec["image"], "ports": [{"containerPort": spec["port"]}]}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": spec.get("replicas", 1),
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name},
        "spec": {"selector": labels, "ports": [{"port": 80, "targetPort": spec["port"]}]},
    }
    return [deployment, service]

ctx.resource_list["items"] = [resource for app in ctx.resource_list["items"] for resource in expand(app)]

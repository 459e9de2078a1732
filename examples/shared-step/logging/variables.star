# Tells every container how to log.

for deployment in ctx.resource_list["items"]:
    for container in deployment["spec"]["template"]["spec"]["containers"]:
        for key, value in ctx.resource_list["functionConfig"].items():
            container.setdefault("env", []).append({"name": "LOG_" + key.upper(), "value": value})

//! Workloads of every built-in kind, whose pods refer to an application's other resources.

use serde_json::{Value, json};

use super::documents::App;

pub(super) const IMAGES: &str = "nginx busybox team/api registry.example:5000/team/worker registry.example/nginx";
pub(super) const DIGEST: &str = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

impl App<'_> {
    pub(super) fn workload(&self) -> Value {
        let dice = self.dice;
        let labels = json!({"app": self.name});
        let metadata = dice.with_some(
            json!({"labels": labels}),
            15,
            json!({"annotations": dice.loose_pairs(), "creationTimestamp": null}),
        );
        let template = json!({"metadata": metadata, "spec": self.pod()});
        let selected = json!({"selector": {"matchLabels": labels}, "template": template});
        let mut scaled = dice.with_some(selected.clone(), 70, json!({"replicas": dice.below(4)}));
        let kind = dice.word(
            "Deployment Deployment Deployment Deployment StatefulSet StatefulSet DaemonSet ReplicaSet Job CronJob Pod \
             ReplicationController",
        );
        let (api_version, spec) = match kind {
            "Pod" => ("v1", template["spec"].clone()),
            "ReplicationController" => ("v1", json!({"replicas": 1, "selector": labels, "template": template})),
            "Job" => ("batch/v1", json!({"template": template})),
            "CronJob" => (
                dice.word("batch/v1 batch/v1beta1"),
                json!({"schedule": "*/5 * * * *", "jobTemplate": {"spec": {"template": template}}}),
            ),
            "DaemonSet" => ("apps/v1", selected),
            "StatefulSet" => {
                let claim = json!({"metadata": {"name": "data"}, "spec": {"storageClassName": self.name}});
                dice.sprinkle(&mut scaled, 65, json!({"serviceName": self.name, "volumeClaimTemplates": [claim]}));
                ("apps/v1", scaled)
            }
            _ => (if dice.chance(92) { "apps/v1" } else { "extensions/v1beta1" }, scaled),
        };
        self.document(api_version, kind, json!({"spec": spec}))
    }

    fn pod(&self) -> Value {
        let dice = self.dice;
        let mut containers = vec![self.container("main")];
        if dice.chance(25) {
            containers.push(self.container("sidecar"));
        }
        let selector = json!({"matchLabels": {"app": self.name}});
        let term = json!({"labelSelector": selector, "topologyKey": "zone"});
        let common = json!({"serviceAccountName": self.reference("ServiceAccount"), "volumes": self.volumes()});
        let rare = json!({
            "initContainers": [self.container("init")],
            "imagePullSecrets": [{"name": self.reference("Secret")}],
            "priorityClassName": self.name,
            "nodeSelector": dice.loose_pairs(),
            "securityContext": {},
            "tolerations": [{"key": "dedicated", "operator": "Exists"}],
            "hostAliases": [{"ip": "10.0.0.1", "hostnames": ["one", "two"]}],
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
            "topologySpreadConstraints": [
                {"topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "maxSkew": 1, "labelSelector": selector},
                {"topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway", "maxSkew": 2},
            ],
        });
        dice.with_some(dice.with_some(json!({"containers": containers}), 50, common), 10, rare)
    }

    fn volumes(&self) -> Value {
        let (config, secret) = (self.reference("ConfigMap"), self.reference("Secret"));
        let mut volumes = vec![
            json!({"name": "config", "configMap": {"name": config, "defaultMode": super::render::verbatim("0644")}}),
            json!({"name": "keys", "secret": {"secretName": secret}}),
            json!({"name": "data", "persistentVolumeClaim": {"claimName": self.name}}),
            json!({"name": "scratch", "emptyDir": {}}),
            json!({"name": "all", "projected": {"sources": [{"configMap": {"name": config}}, {"secret": {"name": secret}}]}}),
        ];
        self.dice.shuffle(&mut volumes);
        json!(volumes[..=self.dice.below(3)])
    }

    fn container(&self, name: &str) -> Value {
        let dice = self.dice;
        let version = match dice.below(8) {
            0 => String::new(),
            1 => format!("@{DIGEST}"),
            2 => format!(":1.0@{DIGEST}"),
            _ => format!(":{}", dice.word("1.0 latest v2.3.4-rc.1 20240601")),
        };
        let (config, secret) = (self.reference("ConfigMap"), self.reference("Secret"));
        let mut env = vec![
            json!({"name": "MODE", "value": dice.stringish()}),
            json!({"name": "PEER", "value": "host:80/a/b"}),
            json!({"name": "LATE", "value": self.variable_use()}),
            json!({"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": config, "key": "level"}}}),
            json!({"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": secret, "key": "token"}}}),
        ];
        dice.shuffle(&mut env);
        let common = json!({
            "env": env[..=dice.below(4)],
            "args": [self.variable_use(), dice.stringish()],
            "envFrom": [{"configMapRef": {"name": config}}, {"secretRef": {"name": secret}}],
            "ports": self.ports("containerPort"),
        });
        let rare = json!({
            "command": ["sh", "-c", dice.text()],
            "resources": {"limits": {"cpu": dice.scalar(), "memory": "1Gi"}},
            "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}, {"name": "config", "mountPath": "/etc/b"}],
        });
        let required = json!({"name": name, "image": format!("{}{version}", dice.word(IMAGES))});
        dice.with_some(dice.with_some(required, 45, common), 15, rare)
    }

    /// A list whose items are told apart by `key` and `protocol` together.
    pub(super) fn ports(&self, key: &str) -> Value {
        match self.dice.below(4) {
            0 => json!([{key: 80}]),
            1 => json!([{key: 80, "name": "http"}, {key: 443, "name": "tls", "protocol": "TCP"}]),
            2 => json!([{key: 53, "name": "tcp", "protocol": "TCP"}, {key: 53, "name": "udp", "protocol": "UDP"}]),
            _ => json!([{key: 8080, "name": "http", "protocol": "TCP"}]),
        }
    }
}

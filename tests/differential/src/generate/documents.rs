//! The resources of one application, which share its name and refer to one another by it.

use serde_json::{Value, json};

use super::dice::Dice;
use super::model::Resource;
use super::workloads::IMAGES;

const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(super) struct App<'a> {
    pub(super) dice: &'a Dice,
    pub(super) name: String,
    pub(super) namespace: Option<&'static str>,
    /// Resources of lower layers and earlier applications, which this one may refer to.
    pub(super) neighbours: &'a [Resource],
    /// The tree's variables, declared or not.
    pub(super) variables: &'a [&'static str],
}

impl App<'_> {
    /// `shared` leaves out the kinds that no prefix renames, which cannot be imported twice.
    pub(super) fn documents(&self, shared: bool) -> Vec<Value> {
        let dice = self.dice;
        let mut documents = Vec::new();
        if dice.chance(85) {
            documents.push(self.workload());
        }
        let workload_kind = documents.first().map_or(json!("Deployment"), |workload| workload["kind"].clone());
        let mut add = |percent, make: &dyn Fn() -> Vec<Value>| {
            if dice.chance(percent) {
                documents.extend(make());
            }
        };
        add(50, &|| vec![self.service()]);
        add(35, &|| vec![self.config_map()]);
        add(18, &|| vec![self.secret()]);
        add(20, &|| self.access());
        add(10, &|| vec![self.ingress()]);
        add(16, &|| vec![self.policy(&workload_kind)]);
        add(7, &|| self.storage());
        add(8, &|| vec![self.webhook()]);
        add(if shared { 0 } else { 16 }, &|| vec![self.singleton()]);
        if documents.is_empty() || dice.chance(35) {
            documents.push(self.custom_resource());
        }
        dice.shuffle(&mut documents);
        documents
    }

    pub(super) fn document(&self, api_version: &str, kind: &str, body: Value) -> Value {
        let dice = self.dice;
        let mut document = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": self.name}});
        let is_cluster_scoped = Resource::of(&document).is_cluster_scoped();
        let metadata = &mut document["metadata"];
        if let Some(namespace) = self.namespace.filter(|_| !is_cluster_scoped || dice.chance(5)) {
            metadata["namespace"] = json!(namespace);
        }
        if dice.chance(55) {
            metadata["labels"] = dice.with_some(json!({"app": self.name}), 25, dice.loose_pairs());
        }
        if dice.chance(30) {
            metadata["annotations"] = dice.with_some(json!({"note": "kept"}), 70, dice.loose_pairs());
        }
        if dice.chance(3) {
            let local = dice.word("true true true false yes");
            metadata["annotations"]["config.kubernetes.io/local-config"] = json!(local);
        }
        if dice.awkward() {
            let empty = [json!({}), Value::Null][dice.below(2)].clone();
            let odd =
                json!({"annotations": empty, "labels": empty, "creationTimestamp": null, "finalizers": ["a", "b"]});
            dice.sprinkle(metadata, 8, odd);
        }
        dice.with_some(document, 100, body)
    }

    /// The name of a resource of `kind`: usually this application's, which may not exist.
    pub(super) fn reference(&self, kind: &str) -> String {
        let neighbour = self.dice.choose(self.neighbours.iter().filter(|resource| resource.kind == kind));
        match neighbour.filter(|_| self.dice.chance(35)) {
            Some(resource) => resource.some_id(self.dice, self.neighbours).name,
            None => self.name.clone(),
        }
    }

    pub(super) fn variable_use(&self) -> String {
        let form = self.dice.word("$(_) $(_) --peer=$(_):80 $(_).$(_) $$(_) $(_ $$$(_) $(NOT_SET)-$(_)");
        self.dice.choose(self.variables).map_or_else(|| "--verbose".to_owned(), |name| form.replace('_', name))
    }

    fn service_reference(&self) -> Value {
        let namespace = json!({"namespace": self.namespace.unwrap_or("default")});
        self.dice.with_some(json!({"name": self.reference("Service")}), 80, namespace)
    }

    fn service(&self) -> Value {
        let optional = json!({"selector": {"app": self.name}, "type": "ClusterIP"});
        self.document(
            "v1",
            "Service",
            json!({"spec": self.dice.with_some(json!({"ports": self.ports("port")}), 70, optional)}),
        )
    }

    fn config_map(&self) -> Value {
        let dice = self.dice;
        let data = dice.several(4, || (dice.key(), dice.stringish())).into_iter().collect();
        let structured = json!({
            "settings.json": dice.pick(&[
                r#"{"db": {"port": 5432, "host": "old"}, "tags": ["a", "b"]}"#,
                "{\n  \"tags\": [\"a\"],\n  \"db\": {\n    \"host\": \"<old>\",\n    \"port\": 1.0\n  }\n}\n",
            ]),
            "settings.yaml": dice.pick(&[
                "db:\n  host: old\n  port: 5432\ntags:\n- a\n- b\n",
                "# settings\ntags: [a, 'b']\ndb:\n    port: 1 # low\n    host: \"old\"",
            ]),
        });
        let body = json!({"data": dice.with_some(data, 45, structured)});
        self.document(
            "v1",
            "ConfigMap",
            dice.with_some(body, 8, json!({"binaryData": {"blob": "AAEC"}, "immutable": true})),
        )
    }

    fn secret(&self) -> Value {
        let optional =
            json!({"type": "Opaque", "data": {"token": "c2FtcGxl"}, "stringData": {"plain": self.dice.text()}});
        self.document("v1", "Secret", self.dice.with_some(json!({}), 65, optional))
    }

    fn access(&self) -> Vec<Value> {
        let dice = self.dice;
        let role = dice.word("Role ClusterRole");
        let binding = if role == "Role" { "RoleBinding" } else { dice.word("RoleBinding ClusterRoleBinding") };
        let subjects = dice.several(3, || match dice.below(6) {
            0 => json!({"kind": "User", "name": self.name}),
            1 => json!({"kind": "ServiceAccount", "name": "default", "namespace": dice.word("default other")}),
            _ => {
                let namespace = if dice.chance(85) { self.namespace.unwrap_or("default") } else { "other" };
                let subject = json!({"kind": "ServiceAccount", "name": self.reference("ServiceAccount")});
                dice.with_some(subject, 70, json!({"namespace": namespace}))
            }
        });
        let rule = json!({
            "apiGroups": [""],
            "resources": [dice.word("configmaps secrets pods")],
            "resourceNames": [self.reference("ConfigMap"), "other"],
            "verbs": ["get", "*"],
        });
        let role_ref = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": role, "name": self.name});
        let secrets = json!({"imagePullSecrets": [{"name": self.name}], "secrets": [{"name": self.name}]});
        vec![
            self.document("v1", "ServiceAccount", dice.with_some(json!({}), 25, secrets)),
            self.document(RBAC, role, json!({"rules": [rule]})),
            self.document(RBAC, binding, json!({"roleRef": role_ref, "subjects": subjects})),
        ]
    }

    fn ingress(&self) -> Value {
        let service = self.reference("Service");
        let (api_version, backend) = match self.dice.chance(75) {
            true => ("networking.k8s.io/v1", json!({"service": {"name": service, "port": {"number": 80}}})),
            false => ("networking.k8s.io/v1beta1", json!({"serviceName": service, "servicePort": 80})),
        };
        let spec = json!({
            "rules": [{"host": self.variable_use(), "http": {"paths": [{"path": "/", "backend": backend}]}}],
            "tls": [{"hosts": ["app.example.test"], "secretName": self.reference("Secret")}],
        });
        self.document(api_version, "Ingress", json!({"spec": spec}))
    }

    fn policy(&self, workload_kind: &Value) -> Value {
        let selector = json!({"matchLabels": {"app": self.name}});
        let target = json!({"apiVersion": "apps/v1", "kind": workload_kind, "name": self.name});
        let network =
            json!({"podSelector": selector, "ingress": [{"from": [{"podSelector": selector}, {"podSelector": {}}]}]});
        let (api_version, kind, body) = match self.dice.below(5) {
            0 => ("autoscaling/v2", "HorizontalPodAutoscaler", json!({"spec": {"scaleTargetRef": target}})),
            1 => ("policy/v1", "PodDisruptionBudget", json!({"spec": {"minAvailable": "50%", "selector": selector}})),
            2 => ("networking.k8s.io/v1", "NetworkPolicy", json!({"spec": network})),
            3 => ("scheduling.k8s.io/v1", "PriorityClass", json!({"value": 1_000_000})),
            _ => {
                ("v1", self.dice.word("ResourceQuota LimitRange Endpoints"), json!({"spec": {"hard": {"pods": "10"}}}))
            }
        };
        self.document(api_version, kind, body)
    }

    fn storage(&self) -> Vec<Value> {
        let name = &self.name;
        vec![
            self.document(
                "v1",
                "PersistentVolumeClaim",
                json!({"spec": {"volumeName": name, "storageClassName": name}}),
            ),
            self.document("v1", "PersistentVolume", json!({"spec": {"storageClassName": name}})),
            self.document("storage.k8s.io/v1", "StorageClass", json!({"parameters": {"secretName": name}})),
        ]
    }

    fn webhook(&self) -> Value {
        let hook = json!({"name": "check.example.test", "clientConfig": {"service": self.service_reference()}});
        let kind = self.dice.word("ValidatingWebhookConfiguration MutatingWebhookConfiguration");
        self.document("admissionregistration.k8s.io/v1", kind, json!({"webhooks": [hook]}))
    }

    fn singleton(&self) -> Value {
        let service = self.service_reference();
        let has_namespace = self.neighbours.iter().any(|resource| resource.kind == "Namespace");
        match self.dice.below(3) {
            0 if !has_namespace => self.document("v1", "Namespace", json!({})),
            1 => self.document("apiregistration.k8s.io/v1", "APIService", json!({"spec": {"service": service}})),
            _ => {
                let schema = json!({"description": self.dice.text(), "default": self.dice.value(1)});
                let spec = json!({
                    "group": "example.com",
                    "names": {"kind": "Widget", "plural": "widgets"},
                    "scope": self.dice.word("Namespaced Cluster"),
                    "versions": [{"name": "v1", "schema": {"openAPIV3Schema": schema}}],
                });
                let conversion = json!({"conversion": {"webhook": {"clientConfig": {"service": service}}}});
                let body = json!({"spec": self.dice.with_some(spec, 50, conversion)});
                self.document("apiextensions.k8s.io/v1", "CustomResourceDefinition", body)
            }
        }
    }

    /// A resource whose fields only `configurations`, `crds` and `openapi` can explain.
    fn custom_resource(&self) -> Value {
        let dice = self.dice;
        let known = json!({
            "configName": self.reference("ConfigMap"),
            "secretRef": {"name": self.reference("Secret")},
            "selector": {"app": self.name},
            "image": dice.word(IMAGES),
            "size": 1,
            "address": self.variable_use(),
            "parts": [{"name": "left", "weight": 1}, {"name": "right", "weight": dice.scalar()}],
            "containers": [{"name": "main", "image": dice.word(IMAGES)}],
        });
        let body = json!({"spec": dice.with_some(json!({"free": dice.mapping(2)}), 55, known)});
        let body = dice.with_some(body, 10, json!({"status": dice.value(1)}));
        match dice.below(8) {
            0 => self.document("other.example.com/v1alpha1", dice.word("Gadget Application Certificate"), body),
            _ => self.document("example.com/v1", "Widget", body),
        }
    }
}

apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
data:
  coordinator.yaml: {{ toYaml .Values.coordinator.config | quote }}
  worker.yaml: {{ toYaml .Values.worker.config | quote }}

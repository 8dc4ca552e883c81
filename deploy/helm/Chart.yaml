apiVersion: v2
name: canarygrid
description: A canarygrid coordinator, its Redis and its workers
version: 0.1.0
appVersion: 0.1.0

apiVersion: v3.1.0
kind: DataContract
id: visits
version: 2.3.0
status: active
team: {name: web-analytics}
servers:
  - {server: lake, type: local, path: '/tmp/lake/{model}', format: parquet}
  - {server: archive, type: s3, location: 's3://archive/{model}', format: parquet}
schema:
  - name: visits
    properties:
      - {name: page, logicalType: string, required: true, classification: restricted}
      - name: views
        logicalType: integer
        physicalType: bigint
        logicalTypeOptions: {minimum: 0}
      - name: device
        logicalType: string
        quality: [{metric: invalidValues, mustBe: 0, arguments: {validValues: [phone, desktop]}}]

apiVersion: v3.1.0
kind: DataContract
id: shop-sales
name: Shop sales
version: 2.3.0
status: active
domain: retail
team:
  name: till-team
servers:
  - server: lake
    environment: prod
    type: s3
    location: s3://shop-lake/gold/{model}/*.parquet
    format: parquet
  - server: reporting
    type: postgres
    host: reports.internal
    port: 5432
    database: shop
    schema: sales
schema:
  - name: receipts
    physicalName: receipts_v2
    description: One row for each receipt.
    properties:
      - name: receipt
        physicalName: receipt_id
        logicalType: integer
        required: true
        primaryKey: true
      - name: sold_on
        logicalType: date
        partitioned: true
        partitionKeyPosition: 1
      - name: total
        logicalType: number
        physicalType: decimal(12,2)
        logicalTypeOptions:
          minimum: 0
          exclusiveMaximum: 100000
      - name: payment
        logicalType: string
        quality:
          - metric: invalidValues
            mustBe: 0
            arguments:
              validValues: [cash, card]
      - name: buyer
        logicalType: object
        properties:
          - name: email
            logicalType: string
            classification: Restricted
            unique: true
      - name: lines
        logicalType: array
        items:
          logicalType: object
          properties:
            - name: sku
              logicalType: string
              physicalType: varchar(12)
              required: true
    quality:
      - metric: rowCount
        mustBeGreaterThan: 0
  - name: tills
    businessName: Tills and their shops
    properties:
      - name: till
        logicalType: integer
        physicalType: int4
slaProperties:
  - property: latency
    value: 6
    unit: h

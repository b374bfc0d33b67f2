//! The commands that can change data in a way that their fields show.

use super::{
    COMMAND, DELTA, Group, HIVE, ICEBERG_VIEWS, LOGICAL, Reader, SOURCES, Treatment, alter, create,
    delta, directories, early_merge, inserts, procedures, relocate, remove, rename, rewritten,
    row_changes, save, streams, v2_writes, views,
};
use crate::statement::Statement;
use crate::wire::{Node, Result};

const fn judged(
    package: &'static str,
    names: &'static [&'static str],
    read: for<'a> fn(&mut Statement<'a>, Node<'a>) -> Result<()>,
    note: &'static str,
) -> Group {
    Group { package, names, treatment: Treatment::Judged(Reader(read)), note }
}

#[rustfmt::skip]
pub(super) const GROUPS: &[Group] = &[
    judged(SOURCES, &["InsertIntoHadoopFsRelationCommand"], inserts::into_files, "A write to a path, or an insert into a table of files"),
    judged(HIVE, &["InsertIntoHiveTable"], inserts::into_hive, "An insert into a Hive table"),
    judged(SOURCES, &["InsertIntoDataSourceCommand"], inserts::into_relation, "An insert into a JDBC table or view"),
    judged(SOURCES, &["SaveIntoDataSourceCommand"], save::save, "`save()` to JDBC, Kafka or a Delta path"),
    judged(COMMAND, &["InsertIntoDataSourceDirCommand"], directories::overwrite, "INSERT OVERWRITE DIRECTORY"),
    judged(HIVE, &["InsertIntoHiveDirCommand"], directories::overwrite, "INSERT OVERWRITE DIRECTORY"),
    judged(COMMAND, &["CreateDataSourceTableAsSelectCommand", "SaveAsV1TableCommand"], create::v1_as_select, "CTAS and `saveAsTable`"),
    judged(HIVE, &["CreateHiveTableAsSelectCommand"], create::v1_as_select, "CTAS and `saveAsTable`"),
    judged(LOGICAL, &["CreateTableAsSelect", "ReplaceTableAsSelect"], create::v2_as_select, "CTAS, REPLACE and `saveAsTable` in a V2 catalog"),
    judged(LOGICAL, &["AppendData", "InsertOnlyMerge"], v2_writes::append, "An append to a V2 table"),
    judged(LOGICAL, &["OverwriteByExpression"], v2_writes::overwrite, "An overwrite of a V2 table, or of its rows that match a predicate"),
    judged(LOGICAL, &["OverwritePartitionsDynamic"], v2_writes::overwrite_partitions, "A dynamic overwrite"),
    judged("org.apache.spark.sql.delta", &["DeltaDynamicPartitionOverwriteCommand"], v2_writes::overwrite_partitions, "A dynamic overwrite"),

    judged(COMMAND, &["CreateViewCommand"], views::create, "CREATE VIEW, as a write of its query; a temporary one passes"),
    judged(LOGICAL, &["CreateView"], views::create, "CREATE VIEW in a V2 catalog"),
    judged(ICEBERG_VIEWS, &["CreateIcebergView"], views::create, "CREATE VIEW in an Iceberg catalog"),
    judged(COMMAND, &["AlterViewAsCommand"], views::alter, "ALTER VIEW AS"),
    judged(LOGICAL, &["AlterViewAs"], views::alter, "ALTER VIEW AS in a V2 catalog"),
    judged(LOGICAL, &["DropView"], views::drop, "DROP VIEW in a V2 catalog"),
    judged(ICEBERG_VIEWS, &["DropIcebergView"], views::drop, "DROP VIEW in an Iceberg catalog"),

    judged(LOGICAL, &["DeleteFromTable"], row_changes::delete_from_table, "A DELETE that the table carries out itself"),
    judged(LOGICAL, &["ReplaceData", "WriteDelta"], rewritten::row_change, "DELETE, UPDATE and MERGE as Spark rewrites them, for Iceberg"),
    judged(LOGICAL, &["MergeIntoTable"], early_merge::merge, "MERGE before analysis: one WITH SCHEMA EVOLUTION goes on only into a Delta table, or a table of Spark's own catalogs"),
    judged(DELTA, &["DeleteCommand"], delta::delete, "DELETE on Delta"),
    judged(DELTA, &["UpdateCommand"], delta::update, "UPDATE on Delta"),
    judged(DELTA, &["MergeIntoCommand"], delta::merge, "MERGE on Delta"),

    judged("org.apache.spark.sql.catalyst.streaming", &["WriteToStream"], streams::start, "The start of a stream"),
    judged("org.apache.spark.sql.execution.streaming.sources", &["WriteToMicroBatchDataSource"], streams::first_batch, "A stream's first batch, which names its Kafka topic"),
    judged("org.apache.spark.sql.execution.streaming.continuous", &["WriteToContinuousDataSource"], streams::continuous, "A continuous stream, which names its Kafka topic"),

    judged(COMMAND, &["CreateDataSourceTableCommand", "CreateTableCommand", "CreateTableLikeCommand"], create::v1_empty, "CREATE TABLE, by its columns if it is an output. Any mode may fill the new table"),
    judged(LOGICAL, &["CreateTable", "CreateTableLike"], create::v2_empty, "CREATE TABLE, by its columns if it is an output. Any mode may fill the new table"),
    judged(LOGICAL, &["ReplaceTable"], create::v2_replacement, "REPLACE TABLE with no query"),
    judged(LOGICAL, &["DropTable"], remove::drop_table, "DROP TABLE"),
    judged(COMMAND, &["DropTableCommand"], remove::drop_table, "DROP TABLE and DROP VIEW"),
    judged(LOGICAL, &["TruncateTable"], remove::truncate, "TRUNCATE"),
    judged(COMMAND, &["TruncateTableCommand"], remove::truncate, "TRUNCATE"),
    judged(DELTA, &["TruncateDeltaTableCommand"], remove::truncate, "TRUNCATE"),
    judged(LOGICAL, &["DropPartitions", "TruncatePartition"], remove::partitions, "DROP PARTITION and TRUNCATE of a partition"),
    judged(COMMAND, &["AlterTableDropPartitionCommand"], remove::partitions, "DROP PARTITION"),
    judged(LOGICAL, &["DropNamespace"], remove::namespace, "DROP DATABASE, as the drop of each table in it and of its folder"),
    judged(COMMAND, &["DropDatabaseCommand"], remove::namespace, "DROP DATABASE, as the drop of each table in it and of its folder"),

    judged(COMMAND, &["AlterTableAddColumnsCommand"], alter::v1_add_columns, "A change of columns, by the schema that it leaves"),
    judged(LOGICAL, &["AddColumns", "AlterColumn", "AlterColumns", "DropColumns", "RenameColumn", "ReplaceColumns"], alter::v2_columns, "A change of columns, by the schema that it leaves"),

    judged(COMMAND, &["AlterTableRenameCommand"], rename::table, "RENAME of a table or a view, as the removal of one name and a write to the other"),
    judged(LOGICAL, &["RenameTable"], rename::table, "RENAME of a table or a view, as the removal of one name and a write to the other"),
    judged(COMMAND, &["AlterTableRenamePartitionCommand"], relocate::rename_partition, "RENAME of a partition"),
    judged(LOGICAL, &["RenamePartitions"], relocate::rename_partition, "RENAME of a partition"),
    judged(COMMAND, &["AlterTableSetLocationCommand"], relocate::set_location, "SET LOCATION"),
    judged(LOGICAL, &["SetTableLocation"], relocate::set_location, "SET LOCATION"),
    judged(COMMAND, &["AlterTableSerDePropertiesCommand"], relocate::set_serde, "SET SERDEPROPERTIES: it passes unless it sets `path`"),
    judged(COMMAND, &["AlterTableAddPartitionCommand"], relocate::add_partitions, "ADD PARTITION: it passes unless its LOCATION is outside the table's folder"),
    judged(LOGICAL, &["AddPartitions"], relocate::add_partitions, "ADD PARTITION: it passes unless its LOCATION is outside the table's folder"),
    judged(COMMAND, &["LoadDataCommand"], relocate::load_data, "LOAD DATA, which also moves its source away unless that is LOCAL"),
    judged(LOGICAL, &["SetTableProperties"], relocate::set_properties, "SET TBLPROPERTIES: it passes unless it changes an Iceberg table's snapshot"),
    judged(LOGICAL, &["CreateOrReplaceBranch"], relocate::set_branch, "CREATE or REPLACE BRANCH: it passes unless it replaces `main`"),
    judged(LOGICAL, &["Call"], procedures::call, "CALL, by its procedure"),
];

package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.compat.Reflect;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.trees.UnaryLike;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/**
 * From Spark 4.2, an insert with schema evolution alters its table during analysis, before any
 * check. This analyses a copy of the insert against the columns that the table will have, and
 * alters nothing.
 */
final class SchemaEvolutionPreview {
  private static final String SQL = "org.apache.spark.sql.";

  private static final SchemaEvolutionPreview NO_CHANGE = new SchemaEvolutionPreview(false, null);
  private static final SchemaEvolutionPreview CANNOT_TELL = new SchemaEvolutionPreview(true, null);

  final boolean mayAlter;

  /** The analysed copy, or null if there is none. */
  final LogicalPlan plan;

  private SchemaEvolutionPreview(boolean mayAlter, LogicalPlan plan) {
    this.mayAlter = mayAlter;
    this.plan = plan;
  }

  static boolean evolvesSchema(LogicalPlan node) {
    try {
      return Reflect.getter(node.getClass(), "withSchemaEvolution").isPresent()
          && (Boolean) Reflect.get(node, "withSchemaEvolution");
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  /** Returns the parts of a multi-insert that ask for schema evolution. */
  static List<LogicalPlan> insertsOf(Union union) {
    List<LogicalPlan> inserts = new ArrayList<>();
    try {
      for (Object child : Reflect.list(Reflect.get(union, "children"))) {
        if (evolvesSchema((LogicalPlan) child)) {
          inserts.add((LogicalPlan) child);
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
    return inserts;
  }

  /** Throws what Spark would, if it finds that the query cannot go into the altered table. */
  static SchemaEvolutionPreview of(SparkSession session, LogicalPlan insert) {
    try {
      return attempt(session.sessionState().analyzer(), insert);
    } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
      return CANNOT_TELL;
    }
  }

  private static SchemaEvolutionPreview attempt(Analyzer analyzer, LogicalPlan insert)
      throws ReflectiveOperationException {
    LogicalPlan placed = analyzer.ResolveRelations().apply(insert);
    LogicalPlan table = (LogicalPlan) Reflect.get(placed, "table");
    if (!(table instanceof DataSourceV2Relation)) {
      // A table that is missing fails the statement, but a name that is computed could be any.
      boolean isKnown = table instanceof UnresolvedRelation || isV1Table(table);
      return isKnown ? NO_CHANGE : CANNOT_TELL;
    }
    if (!(Boolean) Reflect.get(table, "autoSchemaEvolution")) {
      return NO_CHANGE;
    }
    LogicalPlan query = analyzer.execute((LogicalPlan) ((UnaryLike<?>) insert).child());
    if (!query.resolved()) {
      return CANNOT_TELL;
    }
    LogicalPlan ready =
        (LogicalPlan) Reflect.call(placed, "withNewChildInternal", LogicalPlan.class, query);
    LogicalPlan write = analyzer.ResolveInsertInto().apply(ready);
    if (Reflect.list(changes(write)).isEmpty()) {
      return NO_CHANGE;
    }
    NamedRelation altered = withChanges((DataSourceV2Relation) table, changes(write));
    LogicalPlan copy = (LogicalPlan) ((V2WriteCommand) write).withNewTable(altered);
    // Analysing a copy that still had changes to make would make them.
    if (!Reflect.list(changes(copy)).isEmpty()) {
      return CANNOT_TELL;
    }
    LogicalPlan analysed = analyzer.execute(copy);
    return analysed.resolved() ? new SchemaEvolutionPreview(true, analysed) : CANNOT_TELL;
  }

  private static boolean isV1Table(LogicalPlan table) {
    return table.resolved() || table.nodeName().equals("UnresolvedCatalogRelation");
  }

  private static Object changes(LogicalPlan write) throws ReflectiveOperationException {
    return Reflect.get(write, "pendingSchemaChanges");
  }

  /** Returns the same table, under a relation that has the columns that it will have. */
  private static NamedRelation withChanges(DataSourceV2Relation relation, Object changes)
      throws ReflectiveOperationException {
    Object schema =
        Reflect.callStatic(
            SQL + "connector.catalog.CatalogV2Util",
            "applySchemaChanges",
            relation.schema(),
            changes,
            Option.empty(),
            "ALTER TABLE");
    Object columns =
        Reflect.callStatic(SQL + "catalyst.types.DataTypeUtils", "toAttributes", schema);
    Object old = Reflect.get(relation, "output");
    Object[] fields = new Object[relation.productArity()];
    for (int i = 0; i < fields.length; i++) {
      fields[i] = relation.productElement(i) == old ? columns : relation.productElement(i);
    }
    return (NamedRelation) relation.makeCopy(fields);
  }
}

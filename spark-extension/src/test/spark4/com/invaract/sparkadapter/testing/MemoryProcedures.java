package com.invaract.sparkadapter.testing;

import java.util.Collections;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** A catalog in which every name is a procedure that takes a number and writes to the journal. */
public final class MemoryProcedures extends MemoryCatalog implements ProcedureCatalog {
  @Override
  public UnboundProcedure loadProcedure(Identifier identifier) {
    return new Change();
  }

  @SuppressWarnings("MissingOverride") // Spark 4.0 lacks it.
  public Identifier[] listProcedures(String[] namespace) {
    return new Identifier[0];
  }

  private final class Change implements UnboundProcedure, BoundProcedure {
    @Override
    public String name() {
      return "change";
    }

    @Override
    public String description() {
      return name();
    }

    @Override
    public BoundProcedure bind(StructType arguments) {
      return this;
    }

    @Override
    public ProcedureParameter[] parameters() {
      return new ProcedureParameter[] {ProcedureParameter.in("n", DataTypes.IntegerType).build()};
    }

    @Override
    public boolean isDeterministic() {
      return false;
    }

    @Override
    public Iterator<Scan> call(InternalRow arguments) {
      changed();
      return Collections.emptyIterator();
    }
  }
}

package com.invaract.sparkadapter.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A V2 catalog that the gate knows nothing about. It stages nothing, so a REPLACE drops first. Each
 * change adds a line to the file {@code journal}, where a {@link DataSnapshot} sees it.
 */
@SuppressWarnings("deprecation") // The older methods are the ones that every Spark has.
public class MemoryCatalog implements TableCatalog {
  private static final Map<Path, Map<Identifier, MemoryTable>> STORES = new ConcurrentHashMap<>();

  private String name;
  private Path journal;
  private Map<Identifier, MemoryTable> tables;

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
    journal = Path.of(options.get("journal"));
    tables = STORES.computeIfAbsent(journal, unused -> new ConcurrentHashMap<>());
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    return tables.keySet().toArray(new Identifier[0]);
  }

  @Override
  public MemoryTable loadTable(Identifier identifier) throws NoSuchTableException {
    MemoryTable table = tables.get(identifier);
    if (table == null) {
      throw new NoSuchTableException(identifier);
    }
    table.failIfBroken("load");
    return table;
  }

  @Override
  public Table createTable(
      Identifier identifier, StructType schema, Transform[] keys, Map<String, String> properties) {
    changed();
    MemoryTable table =
        properties.containsKey("merges")
            ? new MemoryTable.Merging(identifier.name(), schema, keys, this::changed)
            : new MemoryTable(identifier.name(), schema, keys, this::changed);
    table.traits.putAll(properties);
    tables.put(identifier, table);
    return table;
  }

  @Override
  public Table alterTable(Identifier identifier, TableChange... changes)
      throws NoSuchTableException {
    changed();
    MemoryTable table = loadTable(identifier);
    for (TableChange change : changes) {
      table.alter(change);
    }
    return table;
  }

  @Override
  public boolean dropTable(Identifier identifier) {
    changed();
    return tables.remove(identifier) != null;
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    changed();
    tables.put(to, tables.remove(from));
  }

  final void changed() {
    try {
      Files.writeString(journal, "changed\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

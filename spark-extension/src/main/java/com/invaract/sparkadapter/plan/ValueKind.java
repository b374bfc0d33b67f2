package com.invaract.sparkadapter.plan;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * How a value is written into a plan's table. It is worked out once for each class, because a
 * failed test for an interface searches all of a Scala class's many traits.
 */
enum ValueKind {
  /** An object with a row of its own. */
  OBJECT,
  /** A row of the job's data. */
  DATA,
  NULL,
  STRING,
  FLAG,
  IDENTITY,
  OPTION,
  OPTIONAL,
  SCALA_MAP,
  SCALA_LIST,
  SCALA_SEQUENCE,
  SCALA_ITERABLE,
  MAP,
  LIST,
  ARRAY,
  ADDRESS,
  CONSTANT,
  UTF8,
  /** A value that its {@code toString} states in full. */
  PRINTED;

  /** The first that fits wins. */
  private static final List<Map.Entry<Class<?>, ValueKind>> BY_TYPE =
      List.of(
          Map.entry(Optional.class, OPTIONAL),
          Map.entry(scala.collection.Map.class, SCALA_MAP),
          Map.entry(Map.class, MAP),
          Map.entry(scala.collection.Seq.class, SCALA_SEQUENCE),
          Map.entry(scala.collection.Iterable.class, SCALA_ITERABLE),
          Map.entry(List.class, LIST),
          Map.entry(InternalRow.class, DATA),
          Map.entry(Row.class, DATA),
          Map.entry(URI.class, ADDRESS),
          Map.entry(Enum.class, CONSTANT),
          Map.entry(UTF8String.class, UTF8),
          Map.entry(Character.class, PRINTED),
          Map.entry(Decimal.class, PRINTED),
          Map.entry(Path.class, PRINTED));

  private static final ClassValue<ValueKind> KNOWN =
      new ClassValue<>() {
        @Override
        protected ValueKind computeValue(Class<?> type) {
          for (Map.Entry<Class<?>, ValueKind> entry : BY_TYPE) {
            if (entry.getKey().isAssignableFrom(type)) {
              return entry.getValue();
            }
          }
          return OBJECT;
        }
      };

  static ValueKind of(Object value) {
    if (value == null) {
      return NULL;
    }
    // A struct type is also a sequence.
    if (value instanceof TreeNode || value instanceof DataType || value instanceof Metadata) {
      return OBJECT;
    }
    if (value instanceof String) {
      return STRING;
    }
    if (value instanceof Boolean) {
      return FLAG;
    }
    if (value instanceof ClassDescriptor.Identity) {
      return IDENTITY;
    }
    if (value instanceof Number) {
      return PRINTED;
    }
    if (value instanceof Object[]) {
      return ARRAY;
    }
    if (value instanceof scala.collection.immutable.List) {
      return SCALA_LIST;
    }
    if (value instanceof scala.Option) {
      return OPTION;
    }
    // A test for a class is cheaper still than a look at what is known.
    if (value instanceof scala.collection.AbstractSeq) {
      return SCALA_SEQUENCE;
    }
    if (value instanceof scala.collection.AbstractMap) {
      return SCALA_MAP;
    }
    return value instanceof scala.Enumeration.Value ? PRINTED : KNOWN.get(value.getClass());
  }
}

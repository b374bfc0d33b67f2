package com.invaract.sparkadapter.plan;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/**
 * Numbers the objects of a plan in the order in which they are met. Copies that would be described
 * alike share a number, for the classes of which Spark makes the most.
 */
@SuppressWarnings("ReferenceEquality") // Copies share their parts, and Spark's equality is slow.
final class ObjectIds {
  private Object[] objects = new Object[1024];
  private int size;

  /**
   * An open hash table. An entry is a hash, then one more than a row, so that neither growing nor a
   * collision has to fetch an object from memory.
   */
  private long[] slots = new long[2048];

  int of(Object object) {
    // An operator names each child twice in a row: in a field, and among its children.
    for (int row = size - 1; row >= 0 && row >= size - 2; row--) {
      if (objects[row] == object) {
        return row;
      }
    }
    int hash = hashOf(object);
    int mask = slots.length - 1;
    int slot = hash & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      int row = (int) slots[slot] - 1;
      if ((int) (slots[slot] >>> Integer.SIZE) == hash && areAlike(object, objects[row])) {
        return row;
      }
    }
    objects[size++] = object;
    slots[slot] = (long) hash << Integer.SIZE | size;
    if (size == objects.length) {
      grow();
    }
    return size - 1;
  }

  Object object(int row) {
    return objects[row];
  }

  int size() {
    return size;
  }

  private void grow() {
    objects = Arrays.copyOf(objects, 2 * size);
    long[] old = slots;
    slots = new long[2 * objects.length];
    int mask = slots.length - 1;
    for (long entry : old) {
      if (entry != 0) {
        int slot = (int) (entry >>> Integer.SIZE) & mask;
        while (slots[slot] != 0) {
          slot = (slot + 1) & mask;
        }
        slots[slot] = entry;
      }
    }
  }

  private static int hashOf(Object object) {
    if (object instanceof AttributeReference) {
      return scattered(((AttributeReference) object).exprId().id());
    }
    // A first identity hash is a call into the JVM.
    if (object instanceof Alias) {
      return scattered(~((Alias) object).exprId().id());
    }
    Object value = valueOf(object);
    return value == null ? System.identityHashCode(object) : scattered(value.hashCode());
  }

  /** Ids come in runs. */
  private static int scattered(long id) {
    return (int) ((id * 0x9e3779b97f4a7c15L) >>> Integer.SIZE);
  }

  /** Returns what its copies have in common, or null if it has none. */
  private static Object valueOf(Object object) {
    if (object instanceof DecimalType || object instanceof TableOutline) {
      return object;
    }
    // Each char column of a read comes with its length.
    boolean isInt =
        object instanceof Literal && ((Literal) object).dataType() == DataTypes.IntegerType;
    return isInt ? ((Literal) object).value() : null;
  }

  private static boolean areAlike(Object one, Object other) {
    if (one == other) {
      return true;
    }
    if (one instanceof AttributeReference && other instanceof AttributeReference) {
      return areCopies((AttributeReference) one, (AttributeReference) other);
    }
    Object value = valueOf(one);
    return value != null && value.equals(valueOf(other));
  }

  /** Spark copies an attribute to give it a qualifier, which is not described. */
  private static boolean areCopies(AttributeReference one, AttributeReference other) {
    return one.exprId() == other.exprId()
        && one.name().equals(other.name())
        && one.nullable() == other.nullable()
        && one.metadata() == other.metadata()
        && (one.dataType() == other.dataType()
            || (one.dataType() instanceof DecimalType && one.dataType().equals(other.dataType())));
  }
}

package com.invaract.sparkadapter.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.types.DecimalType;

/**
 * Numbers the objects of a plan in the order in which they are met. Copies that would be described
 * alike share a number, for the classes of which Spark makes the most.
 */
final class ObjectIds {
  private final List<Object> objects = new ArrayList<>();
  private final IdentityHashMap<Object, Integer> byIdentity = new IdentityHashMap<>(1024);
  private final Map<Object, Integer> byValue = new HashMap<>(1024);

  int of(Object object) {
    Object value = valueOf(object);
    Integer known =
        value == null
            ? byIdentity.putIfAbsent(object, objects.size())
            : byValue.putIfAbsent(value, objects.size());
    if (known != null) {
      return known;
    }
    objects.add(object);
    return objects.size() - 1;
  }

  Object object(int index) {
    return objects.get(index);
  }

  int size() {
    return objects.size();
  }

  /** Returns what its copies have in common, or null if it has none. */
  private static Object valueOf(Object object) {
    if (object instanceof AttributeReference) {
      return new Column((AttributeReference) object);
    }
    return object instanceof DecimalType || object instanceof TableOutline ? object : null;
  }

  /** Spark copies an attribute to give it a qualifier, which is not described. */
  private static final class Column {
    private final AttributeReference attribute;

    Column(AttributeReference attribute) {
      this.attribute = attribute;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Copies share their parts, which can be large.
    public boolean equals(Object object) {
      if (!(object instanceof Column)) {
        return false;
      }
      AttributeReference other = ((Column) object).attribute;
      return attribute.exprId() == other.exprId()
          && attribute.name().equals(other.name())
          && attribute.nullable() == other.nullable()
          && attribute.metadata() == other.metadata()
          && (attribute.dataType() == other.dataType()
              || (attribute.dataType() instanceof DecimalType
                  && attribute.dataType().equals(other.dataType())));
    }

    @Override
    public int hashCode() {
      return Long.hashCode(attribute.exprId().id());
    }
  }
}

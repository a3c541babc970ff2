package spec

import (
	"encoding/json"
	"strings"

	"github.com/spidergen/spidergen/runtime/settings"
)

// jsonSchema is a fragment of JSON Schema.
type jsonSchema map[string]any

var (
	// textType accepts numbers and booleans too, because a scalar is parsed from its source text.
	textType     = jsonSchema{"type": []string{"string", "number", "boolean"}}
	numberType   = jsonSchema{"type": []string{"number", "string"}}
	boolType     = jsonSchema{"type": "boolean"}
	anyType      = jsonSchema{}
	sizeType     = oneOrMany(numberType)
	valueType    = anyOf(textType, refTo("value"))
	requestsType = oneOrMany(anyOf(textType, refTo("request")))
	typeNameType = anyOf(enumOf(append([]string{"list"}, scalarTypes...)...),
		jsonSchema{"type": "string", "pattern": "^list of "})
)

func refTo(name string) jsonSchema { return jsonSchema{"$ref": "#/definitions/" + name} }

func enumOf(names ...string) jsonSchema { return jsonSchema{"enum": names} }

func anyOf(shapes ...jsonSchema) jsonSchema { return jsonSchema{"anyOf": shapes} }

// oneOrMany accepts a list of element, or a single element.
func oneOrMany(element jsonSchema) jsonSchema {
	return anyOf(element, jsonSchema{"type": "array", "items": element})
}

// mapOf accepts a mapping from arbitrary names to element.
func mapOf(element jsonSchema) jsonSchema {
	return jsonSchema{"type": "object", "additionalProperties": orNull(element)}
}

// orNull also accepts null, which removes a value inherited through extends.
func orNull(s jsonSchema) jsonSchema { return anyOf(s, jsonSchema{"type": "null"}) }

func (f mappingSchema) buildJSONSchema() jsonSchema {
	properties := jsonSchema{}
	for _, k := range f.keys {
		property := orNull(k.schema)
		property["description"] = k.description
		properties[k.name] = property
	}
	return jsonSchema{"type": "object", "properties": properties, "additionalProperties": false}
}

// BuildJSONSchema returns the JSON Schema of a spec, which editors use for completion and documentation.
func BuildJSONSchema() ([]byte, error) {
	var settingsForm mappingSchema
	for _, setting := range settings.Table {
		settingsForm.keys = append(settingsForm.keys,
			keySchema{setting.Name, anyType, setting.Help},
			keySchema{strings.ToUpper(setting.Name), anyType, setting.Help})
	}
	definitions := jsonSchema{"settings": settingsForm.buildJSONSchema()}
	for _, f := range mappingSchemas {
		definitions[f.name] = f.buildJSONSchema()
	}
	schema := spiderSchema.buildJSONSchema()
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "spidergen spec"
	schema["definitions"] = definitions
	return json.MarshalIndent(schema, "", "  ")
}

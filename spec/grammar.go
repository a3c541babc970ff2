package spec

import "slices"

// The grammar lists every key once. The checker rejects other keys, and the JSON Schema is derived from it.

// mappingSchema describes one kind of mapping in a spec.
type mappingSchema struct {
	name string
	keys []keySchema
}

type keySchema struct {
	name        string
	schema      jsonSchema
	description string
}

func (f mappingSchema) listKeyNames() []string {
	names := make([]string, len(f.keys))
	for i, k := range f.keys {
		names[i] = k.name
	}
	return names
}

var spiderSchema = mappingSchema{"spec", []keySchema{
	{"name", textType, "The spider's name. Default: the file's."},
	{"description", textType, "What the spider does."},
	{"extends", textType, "A spec to start from, relative to this file."},
	{
		"params", mapOf(anyOf(anyType, refTo("param"))),
		"Params that -a sets on the command line, each with its default.",
	},
	{"let", mapOf(valueType), "Named values, computed once for the crawl."},
	{
		"allowed_domains", oneOrMany(textType),
		`The domains that links and redirects may lead to, subdomains included; "*" for all.`,
	},
	{"locale", textType, "The locale of numbers and dates, such as de or en-GB."},
	{"timezone", textType, "The time zone of times that have no offset, such as Europe/Berlin."},
	{"namespaces", mapOf(textType), "XML prefixes and their URIs."},
	{"start", requestsType, "The first requests. A string is a URL."},
	{"items", mapOf(mapOf(valueType)), "The item types, each with its fields."},
	{"pages", mapOf(refTo("page")), "The response handlers. The first is the default."},
	{"rules", requestsType, "Follow entries that are tried on every HTML page."},
	{"sessions", mapOf(refTo("session")), "Cookie jars, each with its login."},
	{"hooks", textType, "The directory of a Go package whose functions the spec may call."},
	{"middleware", oneOrMany(textType), "Hooks that see each request and response."},
	{"pipelines", oneOrMany(refTo("step")), "Steps that run in order on each item."},
	{"outputs", oneOrMany(anyOf(textType, refTo("output"))), "The files and stores that items go to."},
	{"expect", refTo("expect"), "Conditions that the crawl must meet, or the run fails."},
	{"cursors", mapOf(refTo("cursor")), "Variables that hold the highest value that earlier runs wrote in a field."},
	{"notify", oneOrMany(anyOf(textType, refTo("notification"))), "Webhooks that get the results of runs, or items."},
	{"schedule", textType, "An interval or a cron expression, for spiders serve and the generated workflow."},
	{"settings", refTo("settings"), "Settings, by Scrapy's names."},
}}

var paramSchema = mappingSchema{"param", []keySchema{
	{"type", typeNameType, "The param's type. Default: that of its default, or string."},
	{"default", anyType, "A literal, a template or null. Without a default, the param is required."},
	{"env", textType, "An environment variable that sets the param."},
	{"secret", boolType, "Keeps the value out of code, logs and stored state."},
	{"description", textType, "What the param means."},
}}

var splitAtKey = keySchema{"split_at", textType, "With each: a selector of the matches that start a new group."}

var valueSchema = mappingSchema{"value", []keySchema{
	{"css", textType, "Selects nodes by CSS."},
	{"xpath", textType, "Selects nodes by XPath."},
	{"remove", oneOrMany(textType), "Selectors of the elements to remove from the nodes."},
	{"re", textType, "Searches the text for the first group, or the whole match."},
	{"json", textType, "Selects by JSONPath. Text is first read as JSON, JSONP or a JavaScript literal."},
	{"expr", textType, "An expression, in which the variable it holds the previous step's result."},
	{"type", typeNameType, "The type to convert to. A list takes every result, other types the first."},
	{"default", anyType, "Used when the result is missing or blank."},
	{"const", anyType, "A fixed value."},
	{"required", boolType, "Rejects the item when this field is missing or blank."},
	{"key", boolType, "Makes this field part of the item's key."},
	{"format", oneOrMany(textType), "strftime formats of a date, tried in order; or unix, unix_ms."},
	{"locale", textType, "The locale of this number or date."},
	{"timezone", textType, "The time zone of this value."},
	{"year", enumOf(yearModes...), "Whether a date without a year is in the past or in the future."},
	{"absolute_links", boolType, "With the type markdown or html, makes the URLs of links and images absolute."},
	{"description", textType, "What the value means."},
	{"each", textType, "With fields or pairs: a selector, or ${expression}, of the elements."},
	splitAtKey,
	{"fields", mapOf(valueType), "The fields of a nested struct."},
	{"pairs", oneOrMany(valueType), "With each: the key and the value of a map's entries."},
}}

var pageSchema = mappingSchema{"page", []keySchema{
	{"parse", enumOf(parseFormats...), "The body's format. Default: inferred from the selectors and the response."},
	{"separator", textType, "The character between the cells of a CSV. Default: detected from the header."},
	{"sheet", textType, "With parse: xlsx, the name of the sheet. Default: the first visible one."},
	{"let", mapOf(valueType), "Named values."},
	{
		"assert", oneOrMany(anyOf(textType, refTo("assert"))),
		"Conditions on the response. If one is false, the request is retried and then fails.",
	},
	{"keep", mapOf(valueType), "Values to store in the session."},
	{"save", textType, "The path to write the body to."},
	{"emit", oneOrMany(anyOf(textType, refTo("emit"))), "The items on this page."},
	{"follow", requestsType, "The requests that this page leads to. A string is a selector of links."},
	{"paginate", requestsType, "Repeats this request for the next page. A string is a selector of its link."},
	{"go", textType, "A hook that handles the page."},
	{"description", textType, "What the page is."},
}}

var assertSchema = mappingSchema{"assert", []keySchema{
	{"that", textType, "A condition that must be true."},
	{"message", textType, "The message to log if the condition is false."},
	{"retry", boolType, "Whether to retry the request. Default: true."},
}}

var emitSchema = mappingSchema{"emit", []keySchema{
	{"item", textType, "The item's name."},
	{"each", textType, "A selector, or ${expression}: one item for each element."},
	splitAtKey,
	{"for", mapOf(anyType), "Lists: one item for each combination of their elements."},
	{"let", mapOf(valueType), "Named values."},
	{"when", textType, "A condition that must be true."},
	{"fields", mapOf(valueType), "Other sources for some of the item's fields."},
	{"allow_empty", boolType, "Write an item even if none of its selectors matched."},
}}

var linkKeys = []keySchema{
	{"allow", oneOrMany(textType), "Patterns of which a link's URL must match one."},
	{"deny", oneOrMany(textType), "Patterns that a link's URL must not match."},
	{"allow_domains", oneOrMany(textType), "The domains that links may lead to."},
	{"deny_domains", oneOrMany(textType), "The domains that links must not lead to."},
	{"deny_extensions", oneOrMany(textType), "The file extensions to skip."},
	{"restrict_text", oneOrMany(textType), "Patterns of which a link's text must match one."},
	{"tags", oneOrMany(textType), "The tags that hold links. Default: a and area."},
	{"attrs", oneOrMany(textType), "The attributes that hold links. Default: href."},
	{"process_value", textType, "An expression on it, the attribute as written. Missing drops the link."},
}

var seedKeys = []keySchema{
	{
		"queue", anyOf(textType, boolType, refTo("queue")),
		"In start: the Redis key that seeds are pushed to; true for <name>:start_urls.",
	},
	{"tasks", anyOf(textType, refTo("tasks")), "In start: an SQL table with a row for each task."},
}

var pagingKeys = []keySchema{
	{"while", textType, "In paginate: a condition for requesting the next page."},
	{"max_pages", numberType, "In paginate: the maximum number of pages."},
	{"pages", numberType, "In paginate: the total page count. Page 1 then requests all the other pages."},
	{"until", enumOf("known"), "In paginate: known stops at the first page that has no new item."},
}

var requestSchema = mappingSchema{"request", slices.Concat([]keySchema{
	{"url", textType, "A template, resolved against the page."},
	{"links", oneOrMany(textType), "A selector of links, or of the elements that hold them."},
	{"sitemap", textType, "The URL of a sitemap, a sitemap index or a robots.txt."},
	{"submit", textType, "A selector of a form to send as a browser would."},
	{"click", textType, "With submit: a selector of the button, or false for none."},
	{"page", textType, "The page that handles the response."},
	{"method", textType, "The HTTP method. Default: GET, or POST with a body."},
	{"query", mapOf(anyType), "Parameters to merge into the URL's query."},
	{"headers", mapOf(anyType), "Headers to send."},
	{"cookies", mapOf(anyType), "Cookies to send."},
	{"body", refTo("body"), "The request body."},
	{"with", anyOf(mapOf(anyType), oneOrMany(textType)), "Values that the page gets as variables."},
	{"each", textType, "A selector, or ${expression}: one request for each element."},
	splitAtKey,
	{"for", mapOf(anyType), "Lists: one request for each combination of their elements."},
	{"let", mapOf(valueType), "Named values."},
	{"when", textType, "A condition that must be true."},
	{"on_error", textType, "The page that gets this request, with error, if it fails permanently."},
	{"render", anyOf(boolType, refTo("render")), "Fetches with a headless browser."},
}, listOptionKeys(), linkKeys, seedKeys, pagingKeys)}

var bodySchema = mappingSchema{"body", []keySchema{
	{"json", anyType, "A JSON body."},
	{"form", mapOf(anyType), "URL-encoded fields."},
	{"multipart", mapOf(anyType), "Multipart fields."},
	{"text", textType, "A body that is sent unchanged."},
}}

var queueSchema = mappingSchema{"queue", []keySchema{
	{"key", textType, "The Redis key. Default: <name>:start_urls."},
	{"type", enumOf(queueTypes...), "The key's type. Default: detected."},
}}

var tasksSchema = mappingSchema{"tasks", []keySchema{
	{"from", textType, "The database's URL."},
	{"table", textType, "The table of tasks. Default: <name>_tasks."},
	{"batches", textType, "The table that records each cycle."},
}}

var sessionSchema = mappingSchema{"session", []keySchema{
	{"login", requestsType, "The requests that log in."},
	{"expired", textType, "A condition on a response that is true if the login has expired."},
	{"headers", mapOf(anyType), "Headers for the session's requests."},
	{"pool", anyType, "How many logins to keep, or a list of accounts."},
	{"attempts", numberType, "The maximum number of login attempts. Default: 1."},
}}

var stepActions = []keySchema{
	{"drop", textType, "Drops the items for which the condition is true."},
	{"set", mapOf(anyType), "Assigns new values to fields."},
	{"dedupe", oneOrMany(textType), "Drops items whose fields repeat within the crawl."},
	{"only", enumOf(onlyModes...), "Keeps the items that earlier runs have not written, or wrote differently."},
	{"download", refTo("download"), "Saves the files that a field points to."},
	{"go", textType, "A hook."},
}

var stepSchema = mappingSchema{"step", slices.Concat(stepActions, []keySchema{
	{"item", oneOrMany(textType), "The item types that the step is for. Default: all that have its fields."},
	{"when", textType, "A condition that must be true."},
	{"fields", oneOrMany(textType), "With only: changed, the fields to compare."},
	{"removed", boolType, "With only: changed, also passes on the items that the crawl no longer saw."},
	{"against", enumOf("output"), "With dedupe: output also drops the keys that the output table has already."},
})}

var downloadSchema = mappingSchema{"download", []keySchema{
	{"from", textType, "The field that holds the URL or URLs."},
	{"to", textType, "The field that gets the path or paths."},
	{"dir", textType, "The output directory."},
	{"path", textType, "A template for the path inside dir; it is the file's URL. Default: by the URL's hash."},
	{"thumbnails", mapOf(sizeType), "Thumbnails to make of an image: name and size."},
	{"min_size", sizeType, "The minimum size of an image."},
}}

var outputSchema = mappingSchema{"output", []keySchema{
	{"to", textType, "A path, or a store's URL."},
	{"item", oneOrMany(textType), "The item types to write. Default: all."},
	{"fields", oneOrMany(textType), "The fields to write, in order. Default: all."},
	{"format", textType, "The format or store, if it cannot be inferred from to."},
	{"mode", enumOf(outputModes...), "Default: overwrite, or append under only. insert adds rows to a table."},
	{"table", textType, "The table or collection."},
	{"body", textType, "With format: files, the field to write."},
	{"batch_items", numberType, "Starts a new file after this many items."},
}}

var expectSchema = mappingSchema{"expect", []keySchema{
	{"min_items", numberType, "The minimum number of items."},
	{"filled", mapOf(numberType), "For Item.field, the minimum percentage of items that have it, such as 99%."},
	{"max_drop", numberType, "The decrease from recent runs, in the item count or a fill rate, that fails the run."},
	{"max_failed", numberType, "The maximum of failed requests: a count or a percentage."},
	{"max_rejected", numberType, "The maximum of rejected items: a count or a percentage."},
	{"max_field_errors", numberType, "The maximum of field errors: a count or a percentage."},
	{"publish", enumOf(publishModes...), "When rows reach appended files and stores. Default: on_success."},
}}

var mappingSchemas = []mappingSchema{
	paramSchema, valueSchema, pageSchema, assertSchema, emitSchema, requestSchema, bodySchema,
	renderSchema, renderStepSchema, captureSchema,
	queueSchema, tasksSchema,
	sessionSchema, stepSchema, downloadSchema, outputSchema, expectSchema, cursorSchema, notifySchema,
}

var (
	parseFormats = []string{"html", "xml", "json", "jsonl", "csv", "text", "bytes", "pdf", "xlsx", "ics"}
	queueTypes   = []string{"list", "set", "zset"}
	onlyModes    = []string{"new", "changed"}
	outputModes  = []string{"overwrite", "append", "insert"}
	scalarTypes  = []string{
		"string", "text", "html", "markdown", "url", "int", "float", "decimal", "size", "bool", "date", "datetime",
		"currency", "image", "json",
	}
)

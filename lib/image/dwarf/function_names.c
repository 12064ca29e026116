/*
 * Names the function of a DIE.
 *
 * The linkage name is best, as it is what a symbol would have. g++ writes none for a function that
 * other units cannot call, and the plain name of a method or a lambda says little: "run",
 * "operator()". Those are qualified by the scopes that they are declared in.
 */
#include <dwarf.h>

#include "lib/image/dwarf/line_index.h"

enum {
	MOST_SCOPES = 64,
	MOST_REFERENCES = 16,
	MOST_ENCLOSING_FUNCTIONS = 4,
};

struct known_name {
	const void *key; /* the address of the declaration's DIE */
	const char *name;
};

static const char *inherited_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (uint32_t i = 0;
	     i < MOST_REFERENCES &&
	     dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute)
				       ?: dwarf_attr(&die, DW_AT_specification, &attribute),
			       &next);
	     i++)
		die = next;
	return die;
}

/* DIEs are stored in preorder, so the child that holds one is the last that does not follow it. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope))
		return false;
	while (!dwarf_siblingof(scope, &next) && next.addr <= target->addr)
		*scope = next;
	return scope->addr < target->addr;
}

static void add_type_name(Dwarf_Die *type, struct buffer *out)
{
	const char *name = inherited_text(type, DW_AT_name);
	int line = 0, column = 0;

	if (name && !text_starts_with(name, "<lambda")) {
		buffer_printf(out, "%s::", name);
		return;
	}
	dwarf_decl_line(type, &line);
	dwarf_decl_column(type, &column);
	buffer_add_text(out, "{unnamed");
	if (line)
		buffer_printf(out, " %d:%d", line, column);
	buffer_add_text(out, "}::");
}

static void add_qualified_name(Dwarf_Die declaration, uint32_t depth, struct buffer *out)
{
	const char *name = die_text(&declaration, DW_AT_name) ?: "";
	size_t innermost = out->size;
	Dwarf_Die scope;

	if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
		return;
	for (uint32_t i = 0; i < MOST_SCOPES && step_towards(&scope, &declaration); i++) {
		const int tag = dwarf_tag(&scope);

		if (tag == DW_TAG_namespace) {
			buffer_printf(out, "%s::",
				      die_text(&scope, DW_AT_name) ?: "(anonymous namespace)");
		} else if (tag == DW_TAG_subprogram && depth < MOST_ENCLOSING_FUNCTIONS) {
			/*
			 * A method may be defined outside its class, so the name is built again
			 * from the method's declaration.
			 */
			out->size = 0;
			add_qualified_name(declaration_of(scope), depth + 1, out);
			buffer_add_text(out, "::");
		} else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
			   tag == DW_TAG_union_type) {
			innermost = out->size;
			add_type_name(&scope, out);
		}
	}
	if (text_starts_with(name, "operator()") && innermost < out->size &&
	    text_starts_with(buffer_text(out) + innermost, "{unnamed")) {
		AUTO_FREE char *rest = xstrdup(buffer_text(out) + innermost + strlen("{unnamed"));

		out->size = innermost;
		buffer_printf(out, "{lambda%s", rest);
	}
	buffer_add_text(out, name);
}

Dwarf_Die function_declarer(Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die), parent = *die, scope;

	if (dwarf_hasattr_integrate(die, DW_AT_decl_line) ||
	    !text_starts_with(die_text(&declaration, DW_AT_name) ?: "", "operator()") ||
	    !dwarf_diecu(&declaration, &scope, NULL, NULL))
		return *die;
	for (uint32_t i = 0; i < MOST_SCOPES && step_towards(&scope, &declaration); i++)
		parent = scope;
	return parent;
}

static bool is_cxx(Dwarf_Die *unit)
{
	const int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *function_name_of(struct line_index *index, struct scope *unit, Dwarf_Die *die)
{
	const char *linkage_name = inherited_text(die, DW_AT_linkage_name)
					   ?: inherited_text(die, DW_AT_MIPS_linkage_name);
	const char *name = linkage_name ?: inherited_text(die, DW_AT_name);
	Dwarf_Die declaration = declaration_of(*die), home;

	/*
	 * With link-time optimisation, the declaration's unit is the one that knows the language.
	 */
	if (linkage_name || !name || dwarf_hasattr_integrate(die, DW_AT_external) ||
	    !dwarf_diecu(&declaration, &home, NULL, NULL) ||
	    !is_cxx(dwarf_hasattr(&home, DW_AT_language) ? &home : &unit->contents))
		return name;
	if (!index->names.entry_size)
		index->names = TABLE_OF(struct known_name);
	struct known_name *known = table_upsert(&index->names, &declaration.addr, NULL);

	if (!known->name) {
		AUTO(buffer_free) struct buffer text = { 0 };

		add_qualified_name(declaration, 0, &text);
		known->name = text.size ? pool_intern(&index->strings, buffer_text(&text)) : name;
	}
	return known->name;
}

package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sharedFlags mean the same to every command, so a variable or the top of a
// config file may set them. An output that all commands shared would have a
// diff overwrite the labels.
var sharedFlags = []string{"store", "memory", "threads", "temp-dir", "log-format", "quiet", "wait"}

// variableOf returns the variable that stands for a flag, as KITH_TEMP_DIR does for --temp-dir.
func variableOf(flag string) string {
	return "KITH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// shared returns a shared flag of a command, or nil. Run replaces the inputs of
// its store, so it never takes one that was meant for other commands.
func shared(command *cobra.Command, name string) *pflag.Flag {
	if command.Name() == "run" && name == "store" {
		return nil
	}
	return command.Flags().Lookup(name)
}

// configure fills in the flags that the command line left out: from the
// environment, or else from the config file.
func configure(command *cobra.Command, _ []string) error {
	flags := command.Flags()
	for _, name := range append([]string{"config"}, sharedFlags...) {
		if flag, value := shared(command, name), os.Getenv(variableOf(name)); flag != nil && !flag.Changed && value != "" {
			if err := flags.Set(name, value); err != nil {
				return fmt.Errorf("%s: %w", variableOf(name), err)
			}
		}
	}
	path := flags.Lookup("config").Value.String()
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	c, err := parseConfig(string(text), command.Root())
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
	}
	if err == nil {
		err = c.apply(command)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// config holds the values of flags by command, and the shared ones under "".
type config map[string]map[string][]string

// parseConfig checks the keys of every table, so that a slip shows at the first
// command of the night and not at the last.
func parseConfig(text string, root *cobra.Command) (config, error) {
	var file map[string]any
	if _, err := toml.Decode(text, &file); err != nil {
		return nil, err
	}
	c := config{"": {}}
	for _, key := range slices.Sorted(maps.Keys(file)) {
		var err error
		switch table, isTable := file[key].(map[string]any); {
		case isTable:
			c[key], err = parseTable(table, key, root)
		case slices.Contains(sharedFlags, key):
			c[""][key], err = valuesOf(key, file[key])
		default:
			err = fmt.Errorf("%q must stand in a command's table, such as [propagate]; only %s may come before them", key, strings.Join(sharedFlags, ", "))
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func parseTable(table map[string]any, name string, root *cobra.Command) (flags map[string][]string, err error) {
	i := slices.IndexFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
	if i < 0 {
		return nil, fmt.Errorf("[%s] is not a command", name)
	}
	flags = map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch {
		case root.Commands()[i].Flags().Lookup(key) == nil:
			return nil, fmt.Errorf("[%s] has the key %q, and kith %[1]s has no such flag", name, key)
		case key == "accept" || key == "config" || key == "help":
			return nil, fmt.Errorf("[%s] has the key %q, which belongs on the command line", name, key)
		}
		if flags[key], err = valuesOf(key, table[key]); err != nil {
			return nil, err
		}
	}
	return flags, nil
}

// valuesOf returns a value as the command line has it. A list repeats its flag.
func valuesOf(key string, value any) (values []string, err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		switch item.(type) {
		case string, bool, int64, float64:
			values = append(values, fmt.Sprint(item))
		default:
			return nil, fmt.Errorf("%q needs a string, a number, true or false, or a list of those", key)
		}
	}
	return values, nil
}

func (c config) apply(command *cobra.Command) error {
	for _, table := range []string{command.Name(), ""} {
		for _, name := range slices.Sorted(maps.Keys(c[table])) {
			if table == "" && shared(command, name) == nil || command.Flags().Changed(name) {
				continue
			}
			for _, value := range c[table][name] {
				if err := command.Flags().Set(name, value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

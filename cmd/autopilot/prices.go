package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain"
)

const maxPriceFileBytes = 32 << 20

type pricesCommands struct {
	Import          pricesImportCommand    `cmd:"" help:"Add or replace providers, by name, from a price file."`
	ImportBenchmark benchmarkImportCommand `cmd:"" help:"Take start times and success rates from a ComputeSDK burst result."`
	Export          pricesExportCommand    `cmd:"" help:"Print the prices in effect, in the import format."`
}

type fileArgument struct {
	File *os.File `arg:"" help:"A JSON file, or - for standard input."`
}

func (f fileArgument) read() ([]byte, error) {
	defer f.File.Close()
	text := transform.NewReader(f.File, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, maxPriceFileBytes+1))
	if len(data) > maxPriceFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", f.File.Name(), maxPriceFileBytes>>20)
	}
	return data, err
}

type pricesImportCommand struct {
	databaseFlag
	fileArgument
}

func (cmd pricesImportCommand) Run(ctx context.Context) error {
	data, err := cmd.read()
	if err != nil {
		return err
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		file, err := a.Prices.Import(ctx, data)
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		fmt.Printf("Imported %d sandbox and %d runner providers.\n", len(file.SandboxProviders), len(file.RunnerProviders))
		return nil
	})
}

type benchmarkImportCommand struct {
	databaseFlag
	fileArgument
}

func (cmd benchmarkImportCommand) Run(ctx context.Context) error {
	data, err := cmd.read()
	if err != nil {
		return err
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		outcome, err := a.Prices.ImportBenchmark(ctx, data)
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		fmt.Printf("Updated %d providers: %s\n", len(outcome.Updated), domain.Join(outcome.Updated))
		if len(outcome.Skipped) > 0 {
			fmt.Println("Ignored, skipped by the benchmark:", domain.Join(outcome.Skipped))
		}
		if len(outcome.Unknown) > 0 {
			fmt.Println("Ignored, not in the price book:", domain.Join(outcome.Unknown))
		}
		return nil
	})
}

type pricesExportCommand struct {
	databaseFlag
}

func (cmd pricesExportCommand) Run(ctx context.Context) error {
	return cmd.withApp(ctx, func(a *app.App) error {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(a.Prices.Book(ctx))
	})
}

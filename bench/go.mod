module github.com/threadcritical/threadcritical/bench

go 1.26.0

require (
	github.com/petermattis/goid v0.0.0-20261130150734-ea4830277a12
	github.com/puzpuzpuz/xsync/v4 v4.6.0
	github.com/sasha-s/go-deadlock v0.3.9
	github.com/threadcritical/threadcritical v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/perf v0.0.0-20260929162123-406019bb8b68
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/arch v0.33.0 // indirect
)

replace github.com/threadcritical/threadcritical => ../
